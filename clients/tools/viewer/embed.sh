#!/bin/sh
# Writes the C source that defines viewer_files as the files named.
set -eu

echo '#include "clients/tools/viewer/files.h"'
echo 'const viewer_file viewer_files[] = {'
for file; do
    echo "{\"${file##*/}\", (const char *)(const unsigned char[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0}};'
