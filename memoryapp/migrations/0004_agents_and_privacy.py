import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0003_curation"),
    ]

    operations = [
        migrations.CreateModel(
            name="IndexStamp",
            fields=[
                (
                    "store",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memoryapp.store",
                    ),
                ),
                ("stamp", models.CharField(default="", max_length=32)),
                ("filled", models.CharField(default="", max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="SignInAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="block",
            name="hint",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="block",
            name="length",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="block",
            name="seal",
            field=models.CharField(default="", max_length=32),
        ),
        migrations.AddField(
            model_name="entryrevision",
            name="episode_sources",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="source",
            name="token",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="watchedfolder",
            name="is_confined",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("entry", "Entry"),
                            ("phrase", "Phrase"),
                            ("source", "Source"),
                            ("store", "Store"),
                            ("exclusion", "Exclusion"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("under_way", "Under Way"),
                            ("deferred", "Deferred"),
                            ("done", "Done"),
                        ],
                        default="accepted",
                        max_length=16,
                    ),
                ),
                ("is_held", models.BooleanField(default=False)),
                ("actor_kind", models.CharField(max_length=16)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("entry_ids", models.JSONField(default=list)),
                ("source_ids", models.JSONField(default=list)),
                ("skipped_ids", models.JSONField(default=list)),
                ("sought", models.JSONField(default=list)),
                ("removed", models.JSONField(default=dict)),
                ("searched", models.JSONField(default=list)),
                ("remaining", models.JSONField(default=dict)),
                ("problems", models.JSONField(default=list)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="erasures", to="memoryapp.store"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IncognitoRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("path", "Path"), ("project", "Project")], max_length=16)),
                ("pattern", models.TextField()),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="incognito_rules",
                        to="memoryapp.store",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Indexed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("recipe", models.PositiveSmallIntegerField()),
                ("standing", models.FloatField()),
                ("day", models.IntegerField()),
                ("model", models.CharField(default="", max_length=16)),
                ("terms", models.BinaryField()),
                ("vector", models.BinaryField()),
                (
                    "revision",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="indexed",
                        to="memoryapp.entryrevision",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memoryapp.store"
                    ),
                ),
                (
                    "turn",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="indexed",
                        to="memoryapp.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("member", "Member"),
                            ("reviewer", "Reviewer"),
                            ("auditor", "Auditor"),
                        ],
                        max_length=16,
                    ),
                ),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "invited_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="invitations", to="memoryapp.store"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pauses", to="memoryapp.store"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Profile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="profiles", to="memoryapp.store"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mirror",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("follows", models.BooleanField(default=True)),
                ("stamp", models.CharField(default="", max_length=32)),
                ("error", models.TextField(default="")),
                (
                    "export",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="mirror", to="memoryapp.export"
                    ),
                ),
                (
                    "profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memoryapp.profile"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Hosted",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("direction", models.CharField(choices=[("pull", "Pull"), ("push", "Push")], max_length=8)),
                ("remote_id", models.CharField(max_length=200)),
                ("project", models.TextField(default="")),
                ("follows", models.BooleanField(default=False)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stamps", models.JSONField(default=list)),
                ("error", models.TextField(default="")),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="hosted", to="memoryapp.store"
                    ),
                ),
                (
                    "profile",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memoryapp.profile"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProfileEdit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=150)),
                ("top", models.PositiveIntegerField(null=True)),
                ("budget", models.PositiveIntegerField(default=4000)),
                ("allows_deep", models.BooleanField(default=True)),
                ("projects", models.JSONField(default=list)),
                ("kinds", models.JSONField(default=list)),
                ("pages", models.JSONField(default=list)),
                (
                    "profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="edits", to="memoryapp.profile"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProviderAccount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("issuer", models.CharField(max_length=64)),
                ("subject", models.CharField(max_length=64)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="provider_accounts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("name", models.TextField(default="")),
                (
                    "role",
                    models.CharField(
                        choices=[("agent", "Agent"), ("reviewer", "Reviewer")], default="agent", max_length=16
                    ),
                ),
                ("pinned_edit", models.PositiveIntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("used_at", models.DateTimeField(null=True)),
                ("requests", models.PositiveIntegerField(default=0)),
                (
                    "profile",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to="memoryapp.profile"
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to="memoryapp.store"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("findings", models.JSONField(default=list)),
                (
                    "store",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="verification", to="memoryapp.store"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="profile",
            constraint=models.UniqueConstraint(fields=("store", "name"), name="one_profile_per_name"),
        ),
        migrations.AddConstraint(
            model_name="hosted",
            constraint=models.UniqueConstraint(
                fields=("store", "direction", "remote_id"), name="one_row_per_hosted_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="profileedit",
            constraint=models.UniqueConstraint(fields=("profile", "number"), name="one_edit_per_number"),
        ),
        migrations.AddConstraint(
            model_name="provideraccount",
            constraint=models.UniqueConstraint(fields=("issuer", "subject"), name="one_user_per_subject"),
        ),
        migrations.AddConstraint(
            model_name="provideraccount",
            constraint=models.UniqueConstraint(fields=("issuer", "user"), name="one_subject_per_user"),
        ),
    ]
