/* The source lines in a jitdump. */
#pragma once

#include "base/cursor.h"
#include "symbol/jit.h"

/* Gives `code` the lines of `record`, from after its time, if they are that code's and are whole.
 * They are kept in `arena`. */
void jit_lines_read(struct jit_code *code, struct cursor record, bool is_v8, struct arena *arena);

/* NULL if the runtime has not said. */
const struct jit_line *jit_line_at(const struct jit_code *code, uint64_t address);
