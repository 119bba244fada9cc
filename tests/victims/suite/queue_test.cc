// A death test, which passes by crashing.
#include <gtest/gtest.h>

#include <cstdlib>

static void pop(int size)
{
    if (!size)
        std::abort();
}

TEST(QueueDeathTest, PopOfEmptyQueue)
{
    EXPECT_DEATH(pop(0), "");
}
