/* Events of one kind have the same keys and brackets in the same order. Once the scanner has walked
 * one, checking that the next is laid out alike is much quicker than walking it too. */
#pragma once

#include "format/json/paths.h"
#include "scan/scan.h"

struct layouts;

struct layouts *layouts_new(size_t field_count);
void layouts_free(struct layouts *layouts);

/* `marks` are of a whole text. If its layout is known, sets the values of the fields that it has;
 * its last mark then ends the object. `values` come zeroed. Returns the layout's note, or NULL.
 *
 * A note starts as NULL and is the caller's to set. It goes to g_free with its layout. */
void **layouts_recall(struct layouts *layouts, const char *text, const struct json_marks *marks,
                      const char **values);

/* For an object that ends at its last mark, with the values that walking it gave. */
void layouts_learn(struct layouts *layouts, const char *text, const struct json_marks *marks,
                   const char *const *values);
