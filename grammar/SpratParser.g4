// What SPRAT adds to C.
//
// There is no lexer: the tokens come from the C preprocessor. Nor is there a grammar of C: find.cpp starts the
// parser where a construct may begin, and the C inside one is matched as balanced text and left to Clang.
parser grammar SpratParser;

tokens {
    // SPRAT's words, which are ordinary names everywhere else
    KERNEL, MAP, REDUCE, TASK, STREAM, IN, OUT, INOUT, GATHER, SCAN, SCATTER, APPEND, MIN, MAX, VARIANT, WHEN, TUNE,
    STAGE, REPLICATE, BATCH,
    // C's
    NAME, TYPE_KEYWORD, VOID, QUALIFIER, STORAGE, ATTRIBUTE,
    LPAREN, RPAREN, LSQUARE, RSQUARE, LBRACE, RBRACE, LESS, GREATER, COMMA, SEMICOLON, ASSIGN, STAR, OPERATOR, OTHER,
    // A bracketed group, passed whole because it lies too deep to matter to the construct being parsed
    NESTED
}

// ---- Streams ----

// stream<unsigned char>
streamType : STREAM LESS typeWords GREATER ;
typeWords : (name | TYPE_KEYWORD | VOID | QUALIFIER)+ ;

// stream<float> a(n, m), b = a;
streamDeclaration : streamType QUALIFIER* declarator (COMMA declarator)* (SEMICOLON | LBRACE | RBRACE) ;
declarator
    : name arguments cDeclarator?  # ShapedDeclarator
    | cDeclarator                  # PlainDeclarator
    ;
cDeclarator : (parentheses | squares | word)+ (ASSIGN text)? ;

// streamView(s, 1, n - 2), indexof(0), extentof(s, 1)
call : name arguments EOF ;
arguments : LPAREN (text (COMMA text)*)? RPAREN ;

// streamAlloc(float, n, m), streamWrap(float, p, n)
typedCall : name LPAREN typeWords (COMMA text)* RPAREN EOF ;

// ---- Kernels ----

// static kernel map scale(float factor, inout stream<float> s)
kernelHead : specifier* KERNEL kind=(MAP | REDUCE | TASK) name LPAREN parameters? RPAREN EOF ;
specifier : STORAGE | ATTRIBUTE parentheses | squares ;
parameters : VOID | parameter (COMMA parameter)* ;

parameter
    : direction=(IN | OUT | INOUT | SCATTER | APPEND) streamType name?  # StreamParameter
    | gather                                                            # GatherParameter
    | REDUCE LPAREN reduction RPAREN text                               # ReduceParameter
    | SCAN LPAREN reduction RPAREN streamType name?                     # ScanParameter
    | text                                                              # ValueParameter
    ;

// gather(clamp, wrap) stream<float> s
gather : GATHER (LPAREN edges+=name (COMMA edges+=name)* RPAREN)? streamType declared=name? ;
helperParameter : gather (COMMA | RPAREN) ;

reduction
    : (OPERATOR | STAR | MIN | MAX)  # BuiltInReduction
    | name COMMA text                # CustomReduction
    ;

// s[-1][[k]]. Macros put their arguments in parentheses, as in (s)[-1].
gatherRead : name (RPAREN* subscript)+ EOF ;
subscript
    : LSQUARE LSQUARE expression RSQUARE RSQUARE  # AbsoluteSubscript
    | LSQUARE expression RSQUARE                  # RelativeSubscript
    ;

// ---- Variants ----

// variant(cuda) multiply = multiply_tiled when (extentof(c, 0) >= 64) tune (16, 32);
variantDeclaration : VARIANT LPAREN processor=name RPAREN of=name ASSIGN function=name clauses SEMICOLON ;
clauses : condition? tuning? | tuning condition ;
condition : WHEN LPAREN expression RPAREN ;
tuning : TUNE LPAREN expression RPAREN ;

// ---- Pipelines ----

// stage(replicate = 4, batch = 8). Their loops and bodies are plain C; see pipelines.cpp.
stageHead : STAGE (LPAREN (stageOption (COMMA stageOption)*)? RPAREN)? EOF ;
stageOption : REPLICATE (ASSIGN text)? | BATCH ASSIGN text ;

// ---- C, as balanced text ----

expression : text (COMMA text)* ;
text : (parentheses | squares | braces | word | ASSIGN)+ ;
parentheses : LPAREN inside RPAREN ;
squares : LSQUARE inside RSQUARE ;
braces : LBRACE inside RBRACE ;
inside : (parentheses | squares | braces | ~(LPAREN | RPAREN | LSQUARE | RSQUARE | LBRACE | RBRACE))* ;
word : ~(LPAREN | RPAREN | LSQUARE | RSQUARE | LBRACE | RBRACE | COMMA | SEMICOLON | ASSIGN) ;

name
    : NAME | KERNEL | MAP | REDUCE | TASK | STREAM | IN | OUT | INOUT | GATHER | SCAN | SCATTER | APPEND
    | MIN | MAX | VARIANT | WHEN | TUNE | STAGE | REPLICATE | BATCH
    ;
