#include <stdio.h>

#include "console.h"

void print(const char *text) { fputs(text, stdout); }
