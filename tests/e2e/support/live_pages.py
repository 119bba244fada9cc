"""Reading the live pages' HTML, and posting their forms."""

import html
import re
from urllib.parse import urlencode


def page(service, path, status=200, token=None, **query):
    reply = service.request("GET", path + ("?" + urlencode(query) if query else ""), token=token)
    assert reply.status == status, reply.text[-600:]
    return reply.headers["Location"] if status == 303 else reply.text


def post(service, path, status=303, token=None, **fields):
    csrf = re.search(r'name="csrf" value="([^"]*)"', page(service, "/sign-in"))[1]
    reply = service.request("POST", path, urlencode({"csrf": csrf, **fields}), token=token,
                            headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert reply.status == status, reply.text[-600:]
    return reply


def words(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup)).strip()


def listed(service, path, **query):
    """Every row of a list, by following its pages: (what it links to, [its cells that are numbers])."""
    rows, address = [], f"{path}?{urlencode(query)}"
    while address:
        text = page(service, address)
        for row in re.findall("<tr>(<td.*?)</tr>", text.partition("<tbody>")[2]):
            # Under a filter, a label leads to the list of its clusters.
            link = re.search(f'href="{path}/([^"]*)"', row) or re.search('href="/clusters[^"]*label=([^"&]*)"', row)
            rows.append((link[1],
                         [words(cell) for cell in re.findall('<td class="number.*?</td>', row)]))
        following = re.search('rel="next" href="([^"]*)"', text)
        address = following and html.unescape(following[1])
    return rows
