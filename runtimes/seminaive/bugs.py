"""The bugs that can be switched on. To see where one acts, search for its name here."""

from __future__ import annotations

from enum import Enum, unique


class Kind(Enum):
    DELTAS = "semi-naive deltas"
    STRATA = "stratification"
    INDEXES = "indexes"
    JOINS = "joins"
    NEGATION = "negation"
    OPTIMIZER = "rule optimizer"
    AGGREGATES = "aggregates"
    ARITHMETIC = "arithmetic"
    ORDER = "order of values"
    CACHES = "caches"
    TIME = "time and memory"
    MESSAGES = "messages"


@unique
class Bug(Enum):
    """At most one bug is `on`, and it is set before the first request is read."""

    def __init__(self, kind: Kind, description: str) -> None:
        self.kind = kind
        self.description = description
        self.on = False

    @property
    def flag(self) -> str:
        """The name on the command line."""
        return self.name.lower().replace("_", "-")

    DELTA_FIRST_ATOM = Kind.DELTAS, "only a rule's first recursive atom reads the delta"
    DELTA_LAST_ATOM = Kind.DELTAS, "only a rule's last recursive atom reads the delta"
    DELTA_SWAPPED_EARLY = Kind.DELTAS, "a delta is replaced after each rule, not after the round"
    DELTA_JOINS_OLD = Kind.DELTAS, "two facts that are new in the same round never meet"
    DELTA_BY_NAME = Kind.DELTAS, "every atom of the delta's relation reads the delta"
    DELTA_OVERWRITTEN = Kind.DELTAS, "a delta has only what the last productive rule added"
    DELTA_OMITS_INPUT = Kind.DELTAS, "the first delta lacks given, kept and received facts"
    ROUNDS_5 = Kind.DELTAS, "a fixpoint stops after 5 rounds"
    ROUNDS_64 = Kind.DELTAS, "a fixpoint stops after 64 rounds"
    STOP_ON_ONE_RELATION = Kind.DELTAS, "a fixpoint stops once its first relation stops growing"
    STOP_ON_SAME_SIZE = Kind.DELTAS, "a fixpoint stops when a delta is as large as the last"

    STRATA_MERGED = Kind.STRATA, "the strata above the third are evaluated as one"
    STRATA_AS_TEXT = Kind.STRATA, "strata are sorted as strings, so 10 comes before 2"
    AGGREGATE_SAME_STRATUM = Kind.STRATA, "an aggregate joins the stratum just before it"
    MUTUAL_RECURSION_UNSEEN = Kind.STRATA, "a stratum loops only if a rule reads its own head"

    INDEX_STALE = Kind.INDEXES, "an index lacks the rows that were added after it was built"
    INDEX_WRONG_COLUMNS = Kind.INDEXES, "an index is reused for any key of the same length"
    INDEX_PREFIX = Kind.INDEXES, "only the first two columns of a key are compared"
    INDEX_HASH_ONLY = Kind.INDEXES, "keys with the same hash are taken to be equal"
    INDEX_KEY_AS_TEXT = Kind.INDEXES, "in a key, an integer equals the string of its digits"
    INDEX_KEY_JOINED = Kind.INDEXES, "the columns of a key are joined with no separator"
    INDEX_BUCKET_8 = Kind.INDEXES, "a key finds at most 8 rows"
    INDEX_KEPT_BY_SIZE = Kind.INDEXES, "last step's indexes are kept if the size is the same"

    REPEAT_ADJACENT_ONLY = Kind.JOINS, "a new variable is compared only with the next column"
    REPEAT_BOUND_ONCE = Kind.JOINS, "a bound variable is tested only once in an atom"
    SECOND_CONSTANT = Kind.JOINS, "only the first constant of an atom is tested"
    FALSY_CONSTANT = Kind.JOINS, "0 and the empty string in an atom match anything"
    WILDCARDS_EQUAL = Kind.JOINS, "the wildcards of one atom must have the same value"
    CROSS_PRODUCT_TAIL = Kind.JOINS, "a product in blocks of 16 rows loses a last, short block"
    SELF_JOIN_DISTINCT = Kind.JOINS, "a row is never joined with itself"
    SEMIJOIN_HIDES_NEGATION = Kind.JOINS, "one match stands for all, though a negation reads it"
    THIRD_COMPARISON = Kind.JOINS, "at most two comparisons are placed at one point of a plan"
    NULLARY_DELTA = Kind.JOINS, "a delta with only a nullary fact counts as empty"
    WIDE_ROWS = Kind.JOINS, "rows that agree in six columns are duplicates"

    NEGATION_AS_PREFIX = Kind.NEGATION, "a negated atom's wildcards are moved to its end"
    NEGATION_OF_EMPTY = Kind.NEGATION, "a rule is skipped if a relation that it negates is empty"
    NEGATION_NULLARY = Kind.NEGATION, "a negated nullary atom always holds"
    NEGATION_PER_RELATION = Kind.NEGATION, "only the last negated atom of each relation is tested"
    NEGATION_OF_COMPUTED = Kind.NEGATION, "a computed value in a negated atom is a wildcard"

    SAME_RULE_CONSTANTS = (
        Kind.OPTIMIZER,
        "rules that differ only in their atoms' constants are merged",
    )
    SAME_RULE_NEGATION = Kind.OPTIMIZER, "rules that differ only in their negated atoms are merged"
    SAME_RULE_OPERATOR = (
        Kind.OPTIMIZER,
        "rules that differ only in a comparison's operator are merged",
    )
    SAME_RULE_KIND = Kind.OPTIMIZER, "a deductive and an inductive rule that look alike are merged"
    SAME_RULE_ADDRESSEE = Kind.OPTIMIZER, "rules that differ only in their addressee are merged"
    SAME_ATOM_PERMUTED = Kind.OPTIMIZER, "an atom is dropped if another has its terms in any order"
    TAUTOLOGY_PERMUTED = Kind.OPTIMIZER, "a rule is dropped if its body has its head in any order"
    CONTRADICTION_BY_NAME = Kind.OPTIMIZER, "a rule that reads and negates one relation is dropped"
    DEAD_RULE_FIRST_NODE = Kind.OPTIMIZER, "dead rules are found from the first node's input alone"
    DEAD_RULE_ONE_PASS = (
        Kind.OPTIMIZER,
        "a rule that reads what a later rule derives may count as dead",
    )
    FOLD_FLOOR_DIVISION = Kind.OPTIMIZER, "constant folding rounds a quotient down"
    FOLD_SUBTRACTIONS = Kind.OPTIMIZER, "x - a - b is folded to x - (a - b)"
    FOLD_LEFT_IDENTITY = Kind.OPTIMIZER, "0 - x and 1 / x are folded to x"
    FLIP_LOSES_EQUALITY = Kind.OPTIMIZER, "c <= x is turned into x > c, and c >= x into x < c"

    COUNT_BAG = Kind.AGGREGATES, "count counts matches, not distinct values"
    SUM_BAG = Kind.AGGREGATES, "sum adds a value once for each match"
    SUM_IGNORES_KEY = Kind.AGGREGATES, "sum<q, id> adds each q once"
    COUNT_FIRST_VARIABLE = Kind.AGGREGATES, "count<a, b> counts the values of a"
    COUNT_BYTE = Kind.AGGREGATES, "a count is kept in 8 bits"
    EMPTY_GROUP_ZERO = Kind.AGGREGATES, "a head of counts and sums alone gives 0 with no match"
    ZERO_SUM_DROPPED = Kind.AGGREGATES, "a group whose sum is 0 gives no fact"
    MAX_FROM_ZERO = Kind.AGGREGATES, "max starts from 0"
    MIN_FROM_MAX_INT = Kind.AGGREGATES, "min starts from the largest integer, which strings exceed"
    AGGREGATES_SHARE_ROWS = Kind.AGGREGATES, "a head's aggregates range over all of their variables"
    AGGREGATE_COLUMN_LAST = Kind.AGGREGATES, "aggregates are put after the columns of the group"
    GROUP_IGNORES_ADDRESSEE = Kind.AGGREGATES, "the addressee is no part of the group"

    FLOOR_DIVISION = Kind.ARITHMETIC, "division rounds down"
    MOD_SIGN_OF_DIVISOR = Kind.ARITHMETIC, "a remainder has the sign of the divisor"
    MOD_NEGATIVE_DIVISOR = Kind.ARITHMETIC, "a remainder is negated if the divisor is negative"
    INT16 = Kind.ARITHMETIC, "a result wraps at 16 bits"
    FLOAT32_DIVISION = Kind.ARITHMETIC, "division goes through single-precision floats"
    CONSTANT_OPERAND_ORDER = Kind.ARITHMETIC, "c / x and c mod x have their operands swapped"

    ORDER_UTF16 = Kind.ORDER, "strings are ordered by their UTF-16 code units"
    ORDER_IGNORES_CASE = Kind.ORDER, "strings are ordered without regard to case"
    ORDER_8_BYTES = Kind.ORDER, "strings are ordered by their first 8 bytes"
    ORDER_DIGITS_AS_NUMBERS = Kind.ORDER, "a string of digits is ordered as an integer"
    ORDER_STRINGS_FIRST = Kind.ORDER, "strings come before integers"
    ORDER_BY_SUBTRACTION = Kind.ORDER, "integers are compared by a difference that wraps"
    EXTREMES_AS_TEXT = Kind.ORDER, "min and max order integers by their digits"

    STATIC_IGNORES_NEGATION = Kind.CACHES, "a stratum is cached though it negates what varies"
    STATIC_IGNORES_TIMED = Kind.CACHES, "a stratum is cached though it reads timed facts"
    STATIC_IGNORES_HEAD = Kind.CACHES, "a stratum is cached though its head is also kept or sent"
    STATIC_SHARED = Kind.CACHES, "all nodes use the cached strata of the first to step"
    IDLE_SKIPS_SENDS = Kind.CACHES, "an idle step sends nothing"
    IDLE_SKIPS_TIMED = Kind.CACHES, "a step with only timed facts counts as idle"
    IDLE_AFTER_INPUT = Kind.CACHES, "an idle step repeats a step that had input"
    IDLE_BY_SIZE = Kind.CACHES, "memory counts as unchanged if its sizes are"

    FORGET_AFTER_12 = Kind.TIME, "memory is dropped after 12 steps with no input"
    FORGET_AFTER_100 = Kind.TIME, "memory is dropped after 100 steps with no input"
    TIMED_ONE_PER_RELATION = Kind.TIME, "a step has only one timed fact of each relation"
    TIMED_ONCE = Kind.TIME, "a fact that is timed at several steps holds only at the first"
    STEP_WRAPS = Kind.TIME, "the step counter wraps at 256"
    MEMORY_SHARED = Kind.TIME, "all nodes have one memory"
    MEMORY_SURVIVES_INIT = Kind.TIME, "memory survives an init with the same program"
    MEMORY_64_ROWS = Kind.TIME, "at most 64 facts of a relation are kept"
    NEXT_OVERWRITTEN = (
        Kind.TIME,
        "of the inductive rules of a relation, the last productive one wins",
    )

    SEND_ONCE = Kind.MESSAGES, "a message that the last step sent is not sent again"
    RECEIVE_ONCE = Kind.MESSAGES, "a message that was received at an earlier step is dropped"
    SEND_32 = Kind.MESSAGES, "a step sends at most 32 messages"
    RECEIVE_4 = Kind.MESSAGES, "a step takes at most 4 messages"
    MESSAGE_REPLACES_MEMORY = Kind.MESSAGES, "received facts hide the kept facts of their relation"
    ONE_ADDRESSEE = Kind.MESSAGES, "a fact goes to only one of its addressees"
    ADDRESSEE_IGNORES_CASE = Kind.MESSAGES, "an addressee is looked up without regard to case"
    ADDRESSEE_BY_POSITION = Kind.MESSAGES, "an integer addressee is a position in the list of nodes"
