/* The pages that stand alone, because they must show nothing of the store. */
#include "base/text.h"
#include "web/pages/live/forms.h"
#include "web/pages/pages.h"
#include "web/parts/changes.h"
#include "web/parts/lists/listing.h"

static void start_alone(struct web_page *page, const char *title)
{
    page_start_bare(page, title);
    html(page->out, "<main class=\"alone\">");
    write_brand(page);
    html(page->out, "<div class=\"card\"><h1>%s</h1>", title);
}

static void finish_alone(struct web_page *page)
{
    html(page->out, "</div></main></body></html>\n");
}

/* So that it can be copied, whatever else goes wrong. */
static void write_typed(struct web_page *page)
{
    static const char *const NAMES[] = {"note", "ticket", "release"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *text = form_edit(page, NAMES[i]);
        if (text && *text)
            html(page->out, "<div><small>Your %s, not saved yet</small><blockquote>%s</blockquote></div>",
                 NAMES[i], text);
    }
}

/* The sign-in goes to the form's own address, with its fields, and so completes it. */
static void start_interrupted_form(struct web_page *page)
{
    static const char *const OWN[] = {"csrf", "token", "user", "by", NULL};
    html(page->out, "<p class=\"alert open\" role=\"alert\">Nothing is saved yet. %s</p>",
         page->request->viewer.may_read ? "Your token is read-only; sign in with the full one to finish."
                                        : "Your sign-in has ended; sign in again to finish.");
    write_typed(page);
    form_start(page, own_address(page), "fields");
    FOR_EACH_KEY (name, value, page->request->form)
        if (!text_among(name, OWN))
            html(page->out, "<input type=\"hidden\" name=\"%s\" value=\"%s\">", name, form_field(page, name));
}

void write_sign_in(struct web_page *page)
{
    const char *next = page_parameter(page, "next");
    bool interrupts = page->request->form && page->kind < PAGE_SIGN_IN;
    start_alone(page, "Sign in");
    if (page->request->notice)
        html(page->out, "<p class=\"alert failing\" role=\"alert\">%s</p>", page->request->notice);
    if (interrupts) {
        start_interrupted_form(page);
    } else {
        form_start(page, page_address(page, PAGE_SIGN_IN, NULL), "fields");
        html(page->out, "<input type=\"hidden\" name=\"next\" value=\"%s\">",
             address_is_local(next) ? next : "/");
    }
    html(page->out, "<input name=\"user\" value=\"epicore\" autocomplete=\"username\" hidden>"
                    "<label>Token <input type=\"password\" name=\"token\" autocomplete=\"current-password\""
                    " required autofocus></label>");
    write_author_field(page);
    html(page->out,
         "<button class=\"button primary\">%s</button>"
         "<small>The server's <code>EPICORE_TOKEN</code> gives full access. "
         "A read-only token shows every page, and changes nothing.</small></form>",
         interrupts ? "Sign in and save" : "Sign in");
    finish_alone(page);
}

void write_problem(struct web_page *page)
{
    start_alone(page, page->status == 404   ? "Not found"
                      : page->status == 403 ? "Not allowed"
                      : page->status < 500  ? "That did not work"
                                            : "Something went wrong");
    html(page->out,
         "<p role=\"alert\">%s</p><p class=\"actions\">"
         "<button class=\"button primary back\">Go back</button>"
         "<a class=\"button\" href=\"/\">Go to the overview</a></p>",
         format_sentence(page->arena, page->complaint));
    write_typed(page);
    finish_alone(page);
}
