/* Crashes in the function that main ends with or, given an argument, in a constructor. */
static int *volatile nowhere;

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void prepare(int count)
{
    if (count > 1)
        *nowhere = 1;
}

__attribute__((noinline)) int serve(void)
{
    return *nowhere;
}

int main(void)
{
    return serve();
}
