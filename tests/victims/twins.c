/* Two functions with the same code, for a linker to fold.
 * usage: twins invoice|session|pointer */
#define FUNCTION __attribute__((noinline))

struct pair {
    long first, second;
} *volatile nothing;

FUNCTION long invoice_total(const struct pair *invoice)
{
    return invoice->first * 3 + invoice->second;
}

FUNCTION long session_age(const struct pair *session)
{
    return session->first * 3 + session->second;
}

long (*volatile measure)(const struct pair *) = session_age;

int main(int count, char **arguments)
{
    if (arguments[1][0] == 'i')
        return (int)invoice_total(nothing) + count;
    if (arguments[1][0] == 's')
        return (int)session_age(nothing) - count;
    return (int)measure(nothing) * count;
}
