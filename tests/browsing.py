"""What the browser tests share beside their fixtures."""


def press(page, name, within=None):
    """Click the first button or link with this name, and wait for the next page."""
    place = within or page
    named = {"name": name, "exact": True}
    with page.expect_navigation():
        place.get_by_role("button", **named).or_(place.get_by_role("link", **named)).first.click()
