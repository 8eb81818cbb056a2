/* RFILE(io)->fptr is a copy of the stream's state as it is now. Changes to it count until the method that asked for it returns. */
#ifndef RBIMPL_RFILE_H
#define RBIMPL_RFILE_H
#include "ruby/internal/core/rbasic.h"

struct rb_io;

struct RFile {
    struct rb_io *fptr;
};

BOULE_FUNCTION struct RFile *boule_file(VALUE io);
#define RFILE(io) boule_file((VALUE)(io))
#endif
