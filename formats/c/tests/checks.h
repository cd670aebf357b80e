// What the test programs share.

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "sinew.h"

#define FAILS(call, cause) assert(!(call) && strstr(sinew_last_error(), cause))

static char files[8][1 << 22];
static size_t lengths[8];

static void read_files(char **paths, int count) {
    for (int file = 0; file < count; file++) {
        FILE *stream = fopen(paths[file], "rb");
        assert(stream);
        lengths[file] = fread(files[file], 1, sizeof files[file], stream);
        fclose(stream);
    }
}

static inline bool near(double a, double b) { return fabs(a - b) < 1e-3; }

static inline bool says(SinewText text, const char *words) {
    return text.length == strlen(words) && memcmp(text.data, words, text.length) == 0;
}
