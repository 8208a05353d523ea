/* Shared by the files of this folder only. */
#pragma once

#include "config/config.h"

#include <yaml.h>

struct config {
    char *name;
    yaml_document_t document;
    GHashTable *asked; /* from each map that was read to a GPtrArray of the keys asked for */
    GHashTable *ignored;
    GArray *problems;
    GArray *kept;
};

static inline const char *node_text(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static inline size_t node_line(const yaml_node_t *node) {
    return node->start_mark.line + 1;
}
