//! The kinds of diagnostic.

macro_rules! codes {
    ($($code:ident = $name:literal,)*) => {
        /// What kind of thing is wrong. `docs/language.md` lists each by name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Code { $($code,)* }

        impl Code {
            #[cfg(test)]
            pub(crate) const ALL: &[Self] = &[$(Self::$code,)*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$code => $name,)* }
            }
        }
    };
}

codes! {
    Unreadable = "unreadable",
    Encoding = "encoding",
    EmptyProgram = "empty-program",
    Limit = "limit",
    Character = "character",
    String = "string",
    Number = "number",
    Unclosed = "unclosed",
    Terminator = "terminator",
    Syntax = "syntax",
    Misplaced = "misplaced",
    UnknownName = "unknown-name",
    Duplicate = "duplicate",
    Arity = "arity",
    BuiltIn = "built-in",
    Unsafe = "unsafe",
    Unstratified = "unstratified",
    EverNegation = "ever-negation",
Choice = "choice",
Directive = "directive",
    WrongValue = "wrong-value",
    Arithmetic = "arithmetic",
    TableRow = "table-row",
    TableSeparator = "table-separator",
    TableHeader = "table-header",
    Json = "json",
    Dialect = "dialect",
    Transducer = "transducer",
    Topology = "topology",
    Condition = "condition",
    Assertion = "assertion",
    NotLocal = "not-local",
    UnlistedNode = "unlisted-node",
    LikeMolly = "like-molly",
    LoneVariable = "lone-variable",
    BareConstant = "bare-constant",
    LookAlike = "look-alike",
    EmptyRelation = "empty-relation",
    UnderivedOutput = "underived-output",
    Misspelt = "misspelt",
    BareString = "bare-string",
    VariableInFact = "variable-in-fact",
    IntString = "int-string",
    Percent = "percent",
    TableCell = "table-cell",
    EmptyTable = "empty-table",
}
