#include "tests/bench/wasm/crowd.h"

#include <stdio.h>

int main(void)
{
    return printf("%f\n", crowd_tick_ms()) < 0;
}
