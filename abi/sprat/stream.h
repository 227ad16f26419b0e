/* What a stream is to code outside the runtime. Include <sprat/sprat.h> rather than this. */
#ifndef SPRAT_STREAM_H
#define SPRAT_STREAM_H

/* A handle. Copy it, and never look inside; all zeros names no stream. */
typedef struct SpratStream {
    long sprat_words[20];
} SpratStream;

/* An enum has the kind of its integer type. */
typedef enum SpratKind {
    SPRAT_KIND_VOID,
    SPRAT_KIND_BOOL,
    SPRAT_KIND_SIGNED,
    SPRAT_KIND_UNSIGNED,
    SPRAT_KIND_FLOATING,
    SPRAT_KIND_STRUCT
} SpratKind;

/* An element type, as far as the runtime tells them apart. */
typedef struct SpratType {
    SpratKind sprat_kind;
    long sprat_size;
} SpratType;

#endif
