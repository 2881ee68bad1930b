/* Plays files through a fuzzer without libFuzzer, so that any build can check the seeds. */
#include "proto/base/error.h"
#include "tests/fuzz/fuzzer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct stat facts;
        FILE *file = fopen(argv[i], "rb");
        CHECK(file && fstat(fileno(file), &facts) == 0);
        size_t size = (size_t)facts.st_size;
        uint8_t *data = malloc(size > 0 ? size : 1);
        CHECK(data && fread(data, 1, size, file) == size);
        fclose(file);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
