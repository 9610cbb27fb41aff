/* Output, which host.c and cortex_m0.c each provide. */

#include <stdint.h>

void print(const char *text);

static inline void print_number(uint32_t number) {
    const char digit[] = {(char)('0' + number % 10), 0};
    if (number >= 10) print_number(number / 10);
    print(digit);
}
