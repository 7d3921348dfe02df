from django import template
from django.template import Context
from django.urls import reverse
from django.utils.safestring import SafeString

from memoryapp.core.entry_state import Citation
from memoryapp.models import Store
from memoryapp.wiki.entry_html import to_html, with_links

register = template.Library()
register.filter("memory_text", to_html)


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.simple_tag(takes_context=True)
def linked_text(context: Context, text: str) -> SafeString:
    """Renders memory text whose [[links]] work, on a page that has the store's `directory`."""
    directory = context.get("directory")
    if "[[" not in text or not directory:
        return to_html(text)

    def address_of(name: str) -> str:
        page = directory.named(name)
        return reverse("page", args=[context["store"].name, page.link]) if page else ""

    return with_links(text, address_of)


@register.simple_tag
def quote_url(store: Store, cited: Citation) -> str:
    """Returns the address of the transcript, opened at the highlighted words."""
    return f"{reverse('source', args=[store.name, cited.source])}?evidence={cited.id}#quote"
