"""What agents may read, and memory that is kept elsewhere."""

from __future__ import annotations

from argparse import BooleanOptionalAction, Namespace
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from memoryapp.core.text import count
from reviewapp.project.commands.grammar import argument, command, flag, number, one_of
from reviewapp.project.commands.shared import show, store_flag, store_of, warn, warn_of_problems

if TYPE_CHECKING:
    from memoryapp.ingest.report import Report
    from memoryapp.models import Store
    from memoryapp.models.agents import ProfileEdit, Token
    from memoryapp.serving.json_shapes import Json


def _edit(text: str) -> tuple[str, int | None]:
    name, at, edit = text.partition("@")
    return name, number(edit) if at else None


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


@command("Make a token for an agent or a reviewer, and show it once; or list or revoke tokens.")
@argument("--name", default="", help="what it is for")
@argument("--role", choices=("agent", "reviewer"), default="agent", help="default: %(default)s")
@argument("--profile", type=_edit, default="default", metavar="NAME[@N]", help="@N pins it to that edit")
@argument("--member", default="", metavar="NAME", help="for whom it acts; it ends with their role")
@one_of(
    flag("--list", "list the store's tokens"),
    argument("--revoke", type=number, metavar="ID", help="revoke one, from its next request"),
)
def token(args: Namespace) -> None:
    from memoryapp.accounts import tokens

    store = store_of(args)
    if args.revoke is not None:
        tokens.revoke_token(store, args.revoke, actor=args.operator)
        show(args, {"revoked": args.revoke}, [f"Token {args.revoke} is revoked."])
    elif args.list:
        listed = [_token_json(issued) for issued in tokens.list_tokens(store, actor=args.operator)]
        show(args, listed, [*map(_token_line, listed)] or ["No tokens yet. `dreamdesk token` makes one."])
    else:
        name, edit = args.profile
        made, secret = tokens.issue_token(
            store,
            actor=args.operator,
            name=args.name,
            role=args.role,
            profile=name,
            pinned_edit=edit,
            member=args.member,
        )
        if not args.json:  # standard output is the token alone, for $(dreamdesk token)
            warn(f"Token {made.pk} for {store.name}, with the {made.role}'s rights. It is not shown again.")
        show(args, {"token": secret, **_token_json(made)}, [secret])


@command("List the profiles, show one's edits, or set what its agents may read.")
@argument("name", nargs="?", metavar="NAME")
@argument("--projects", type=_names, metavar="A,B", help="and the global entries; '' for all")
@argument("--kinds", type=_names, metavar="A,B", help="such as procedure,lesson; '' for all")
@argument("--pages", type=_names, metavar="A,B", help="how paths begin, such as skills/; '' for all")
@argument("--top", type=number, metavar="N", help="where a question names none")
@argument("--budget", type=number, metavar="N", help="in characters, where a question names none")
@argument("--deep", dest="allows_deep", action=BooleanOptionalAction, help="allow deep recall")
def profile(args: Namespace) -> None:
    from memoryapp.serving import profiles
    from reviewapp.repository.projection import project

    store = store_of(args)
    given = {name: getattr(args, name) for name in profiles.SETTINGS if getattr(args, name) is not None}
    if given and not args.name:
        args.usage_error("name the profile to set")
    if given:
        saved = profiles.save_profile(store, args.name, actor=args.operator, **given)
        project(store)
        show(args, _profile_json(saved), [_profile_line(saved)])
        return
    edits = profiles.list_profiles(store)
    if args.name:
        edits = list(profiles.find_profile(store, args.name).profile.edits.order_by("-number"))
    show(args, [*map(_profile_json, edits)], map(_profile_line, edits))


@command("Serve memory over MCP on standard input and output, with an agent's rights.", indexes=False)
@argument("--profile", default="default", metavar="NAME", help="default: %(default)s")
@one_of(
    argument("--project", default="", metavar="NAME", help="the project of calls that name none"),
    flag("--here", "take that project from the working directory"),
)
def mcp(args: Namespace) -> None:
    from reviewapp.agents.local import LocalMemory
    from reviewapp.agents.serving import serve_stdio

    memory = LocalMemory.on_this_machine(store_of(args), args.profile)  # a mistyped name fails now, not at each call
    serve_stdio(args.store, args.profile, memory.project_in(Path.cwd()) if args.here else args.project)


@command("Keep a read-only folder in step with main, or list such folders.")
@argument("folder", nargs="?", type=Path, metavar="DIR")
@argument("--profile", default="default", metavar="NAME", help="default: %(default)s")
@flag("--remove", "stop; the files stay")
def mirror(args: Namespace) -> None:
    from memoryapp.serving import export

    store = store_of(args)
    if args.remove and not args.folder:
        args.usage_error("--remove needs the folder")
    if args.remove:
        export.stop_mirror(store, args.folder, actor=args.operator)
    elif args.folder:
        export.start_mirror(store, args.folder, actor=args.operator, profile=args.profile)
    export.refresh(store)
    data = [{"path": m.export.path, "profile": m.profile.name, "error": m.error or None} for m in export.mirrors(store)]
    lines = [f"{row['path']} follows main, with the profile {row['profile']}. {row['error'] or ''}" for row in data]
    show(args, data, [line.rstrip() for line in lines] or ["No folder follows main."])


@command("Import Markdown memory, for the next dream to propose line by line.")
@argument("paths", nargs="*", type=Path, metavar="PATH", help="files such as CLAUDE.md, or folders")
@argument("--memory-store", metavar="ID", help="of Managed Agents, such as a hosted dream's output")
@argument("--project", default="", metavar="NAME", help="default: the repository that a file lies in")
def import_memory(args: Namespace) -> int:
    from memoryapp.accounts.stores import ensure_store
    from memoryapp.ingest import memory_import
    from reviewapp.agents import hosted

    if bool(args.paths) == bool(args.memory_store):
        args.usage_error("give either paths or --memory-store")
    store = ensure_store(args.store)
    if args.paths:
        report = memory_import.import_paths(store, args.paths, actor=args.operator, project=args.project)
    else:
        pages = hosted.hosted_files(args.memory_store)
        report = memory_import.import_texts(store, pages, actor=args.operator, project=args.project)
    waiting = sum(result.source.turn_count - result.source.turns_read for result in report.sources.values())
    return _show_report(args, store, report, "page", f" {count(waiting, 'claim')} to propose." if waiting else "")


@command("Hand in a Managed Agent's finished sessions.")
@argument("remote_id", metavar="AGENT_ID")
@argument("--project", metavar="NAME", help="default: a session's repository")
@one_of(flag("--follow", "and again every hour, while `up` runs"), flag("--remove", "stop following"))
def pull(args: Namespace) -> int:
    from memoryapp.accounts.stores import ensure_store
    from reviewapp.agents import hosted

    store = ensure_store(args.store)
    if args.remove:
        return _stop(args, store)
    report = hosted.pull(store, args.remote_id, actor=args.operator, project=args.project, follow=args.follow)
    return _show_report(args, store, report, "session")


@command("Make a Managed Agents memory store hold the approved pages, deletions included.")
@argument("remote_id", metavar="MEMORY_STORE_ID")
@argument("--profile", metavar="NAME", help="default: as last time, or the default profile")
@one_of(flag("--follow", "and again at every change, while `up` runs"), flag("--remove", "stop following"))
def push(args: Namespace) -> int:
    from reviewapp.agents import hosted
    from reviewapp.repository.projection import project

    store = store_of(args)
    if args.remove:
        return _stop(args, store)
    project(store)
    done = hosted.push(store, args.remote_id, actor=args.operator, profile=args.profile, follow=args.follow)
    tally = f"{len(done.created)} created, {len(done.updated)} updated, {len(done.deleted)} deleted"
    line = f"Pushed version {store.version}: {tally}; {count(done.redacted, 'earlier version')} redacted."
    show(args, {"version": store.version, **asdict(done)}, [line])
    return 0


def _stop(args: Namespace, store: Store) -> int:
    from reviewapp.agents import hosted

    hosted.stop_following(store, args.remote_id, actor=args.operator)
    show(args, {"removed": args.remote_id}, [f"No longer following {args.remote_id}."])
    return 0


def _show_report(args: Namespace, store: Store, report: Report, noun: str, more: str = "") -> int:
    from memoryapp.ingest.json_shapes import report_json
    from reviewapp.repository.projection import project

    project(store)
    warn_of_problems(report)
    states = Counter(result.state for result in report.sources.values())
    tally = ", ".join(f"{number} {state}" for state, number in states.items())
    lines = [f"{count(states.total(), noun)}{': ' if tally else ''}{tally}.{more}", *report.notices()]
    if states["new"] or states["grown"]:
        lines.append(f"Next: dreamdesk dream{store_flag(args)}")
    show(args, report_json(report), lines)
    return 1 if report.errors else 0


def _token_json(token: Token) -> Json:
    times = {name: getattr(token, name) for name in ("created_at", "used_at", "revoked_at")}
    return {
        "id": token.pk,
        "name": token.name,
        "role": token.role,
        "member": token.user and token.user.username,
        "made_by": token.made_by and token.made_by.username,
        "profile": token.profile.name,
        "pinned_edit": token.pinned_edit,
        **{name: at and at.isoformat() for name, at in times.items()},
    }


def _token_line(token: Json) -> str:
    bound = token["profile"] + (f"@{token['pinned_edit']}" if token["pinned_edit"] else "")
    state = "revoked" if token["revoked_at"] else f"used {token['used_at'][:10]}" if token["used_at"] else "never used"
    member = f" (for {token['member']})" if token["member"] else ""
    return f"{token['id']:>5}  {token['role']:<8}  {state:<15}  {bound:<16}  {token['name']}{member}".rstrip()


def _profile_json(edit: ProfileEdit) -> Json:
    from memoryapp.serving import profiles

    about = {"name": edit.profile.name, "number": edit.number, "at": edit.at.isoformat(), "actor": edit.actor}
    return about | profiles.settings_of(edit)


def _profile_line(edit: ProfileEdit) -> str:
    from memoryapp.serving import profiles

    return f"{edit.profile.name}@{edit.number}  {edit.at:%Y-%m-%d}  {profiles.describe_profile(edit)}"
