"""Text that a page could get wrong, and what the tests read from pages."""

MARKUP = """<b class="planted">x</b>"'><script>document.title='planted'</script>"""
ARABIC = [
    "شربنا الماء من عين قرب القرية.",
    "فحص الطبيب عين الطفل في الصباح.",
    "شربنا الماء من بئر قرب القرية.",
]
REPEATS = [
    "The nation's coach is the nation's pride.",
    "Self-rule took place, and self-defence takes place.",
]


def ids_shown(page):
    """Those of the lines of a concordance, once it is there."""
    links = page.locator(".concordance td.target a")
    links.first.wait_for()
    page.wait_for_load_state()
    return [
        int(href.partition("=")[2]) for href in links.evaluate_all("all => all.map(a => a.href)")
    ]


def follow(page, link):
    """Clicks, and waits for the page that comes of it, past any that shows progress."""
    with page.expect_navigation():
        link.click()
    arrived(page)


def arrived(page):
    page.locator("main:not(:has(#working))").wait_for()
    page.wait_for_load_state()
