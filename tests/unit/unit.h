/* cmocka, with the headers that it wants first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A test that needs no fixture; list it with cmocka_unit_test(). */
#define TEST(name) static void name(void **state __attribute__((unused)))
