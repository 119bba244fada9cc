/* The pages that stand alone, because they must show nothing of the store. */
#include "base/text.h"
#include "web/pages/pages.h"

#include <ctype.h>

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

void write_sign_in(struct web_page *page)
{
    const char *next = page_parameter(page, "next");
    start_alone(page, "Sign in");
    if (page->request->notice)
        html(page->out, "<p class=\"alert failing\" role=\"alert\">%s</p>", page->request->notice);
    form_start(page, page_address(page, PAGE_SIGN_IN, NULL), "fields");
    html(page->out,
         "<input type=\"hidden\" name=\"next\" value=\"%s\">"
         "<input name=\"user\" value=\"epicore\" autocomplete=\"username\" hidden>"
         "<label>Token <input type=\"password\" name=\"token\" autocomplete=\"current-password\""
         " required autofocus></label>"
         "<button class=\"button primary\">Sign in</button>"
         "<small>The server's <code>EPICORE_TOKEN</code> gives full access. "
         "A read-only token shows every page, and changes nothing.</small></form>",
         address_is_local(next) ? next : "/");
    finish_alone(page);
}

/* An error's message starts in lower case and has no full stop. A parameter's name before it keeps its case.
 */
static const char *as_sentence(struct web_page *page, const char *message)
{
    char *sentence = arena_format(page->arena, "%s%s", message, text_ends_with(message, ".") ? "" : ".");
    if (sentence[strcspn(sentence, " :")] != ':')
        *sentence = (char)toupper((unsigned char)*sentence);
    return sentence;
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
         as_sentence(page, page->complaint));
    finish_alone(page);
}
