/* Private files that survive a crash whole or not at all. */
#pragma once

#include "base/error.h"
#include "base/text.h"

bool make_private_directory(const char *path, GError **error);
bool replace_private_file(const char *path, struct text contents, GError **error);

/* A file name that stands for `text`, whatever characters it has. */
char *file_name_for(const char *text);
