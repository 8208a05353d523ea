/* One line of a flood, with holes where its others differ: in numbers and ids that are no marks. A
 * line that fits has the same marks and, since no template keeps a word with a digit, the same
 * kind. Telling that takes a fraction of the time that reading either would. */
#pragma once

#include "gate/fields.h"

enum { MOST_HOLES = 48 };

/* A run of letters and digits. */
struct hole {
    uint16_t start;
    uint8_t size;
    bool takes_letters;
};

struct stencil {
    struct body body; /* in `text` */
    uint64_t in_use;  /* a bit for each hole in which some line has differed */
    size_t hole_count;
    struct hole holes[MOST_HOLES];
    char text[LONGEST_NOTED_BODY + TEXT_PADDING];
};

/* In two steps, since only the first needs the event, and the second is slow. The first returns
 * false for an event that is too long. */
bool stencil_copy(struct stencil *stencil, const struct event *event);
void stencil_cut_holes(struct stencil *stencil, const struct weir_field *marks, size_t mark_count);

bool stencil_fits(struct stencil *stencil, const struct body *body);
