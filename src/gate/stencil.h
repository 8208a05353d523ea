/* One line of a flood, with holes where its others differ: in numbers and ids that are no marks. A
 * line that fits has the same marks and, since no template keeps a word with a digit, the same
 * kind. Telling that takes a fraction of the time that reading either would. */
#pragma once

#include "gate/fields.h"

struct stencil {
    struct body body; /* in `text` */
    /* For each byte of a run of letters and digits, and the byte after it. */
    struct hole {
        uint16_t start;
        uint8_t size; /* 0 if there is none */
        bool takes_letters;
    } holes[LONGEST_NOTED_BODY + 1];
    char text[LONGEST_NOTED_BODY + TEXT_PADDING];
};

/* In two steps, since only the first needs the event, and the second is slow. The first returns
 * false for an event that is too long. */
bool stencil_copy(struct stencil *stencil, const struct event *event);
void stencil_cut_holes(struct stencil *stencil, const struct weir_field *marks, size_t mark_count);

bool stencil_fits(const struct stencil *stencil, const struct body *body);
