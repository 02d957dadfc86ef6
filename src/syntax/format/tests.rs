use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::load::programs_under;
use crate::syntax::Sources;
use crate::testing::seeds;

fn formatted(text: &str) -> Option<String> {
    let mut sources = Sources::default();
    let file = sources.add(Source::new("", text.to_owned()));
    format(Dialect::spelling_of(&sources), file, &sources[file], &mut Findings::default())
}

#[track_caller]
fn assert_layout(messy: &str, tidy: &str) {
    assert_eq!(formatted(messy).as_deref(), Some(tidy));
    assert_eq!(formatted(tidy).as_deref(), Some(tidy));
}

#[test]
fn each_construct_has_one_spacing() {
    let lines = [
        (
            "T (x,-1) |y<-R( x ),not S(x),! U(),x!=y .",
            "T(x, -1) | y <- R(x), not S(x), !U(), x != y.",
        ),
        ("T(x) @ next:-R(x). U() •←R(_).", "T(x)@next :- R(x). U()• ← R(_)."),
        ("T(x--1,(x+1)*2,x mod(2))<-R(x).", "T(x - -1, (x + 1) * 2, x mod (2)) <- R(x)."),
        ("mod (x)<-R(x),x< -1,x>1.", "mod(x) <- R(x), x < -1, x > 1."),
        ("T(count < x , y >,1)<-R(x,y).", "T(count<x, y>, 1) <- R(x, y)."),
        ("{T(x)}<-x in{ 1 ,2 },y={ },(x,y)in s.", "{ T(x) } <- x in {1, 2}, y = {}, (x, y) in s."),
        (
            "#never\"a\" :n=sum <b,x> {B(b)@ x},n>1.",
            "#never \"a\": n = sum<b, x>{ B(b)@x }, n > 1.",
        ),
        ("#never x>{1},flying m()@x.", "#never x > {1}, flying m()@x."),
        ("#whenever A()=>B().", "#whenever A() => B()."),
        ("#input R / 2,S (int).", "#input R/2, S(int)."),
        ("#edge a- -b--w [1 .. $n-1].", "#edge a -- b -- w[1..$n - 1]."),
        ("#node a,w[1..2]{R(1)@ 1 .. 2.}", "#node a, w[1..2] { R(1)@1..2. }"),
        ("a(X) @async:-b(X),notin c(X)@ 1 ;", "a(X)@async :- b(X), notin c(X)@1;"),
    ];
    lines.into_iter().for_each(|(messy, tidy)| assert_layout(messy, &format!("{tidy}\n")));
}

#[test]
fn line_breaks_stay_and_lines_are_indented() {
    assert_layout(
        "\n\n  #node a{  \n// one\nR(1).\n\n\n\nT(x)<-R(x),\n\tS(x,\n1\n).\n// two\n }\n\n",
        "#node a {\n    // one\n    R(1).\n\n    T(x) <- R(x),\n        S(x,\n            1\n        ).\n    // two\n}\n",
    );
    assert_layout(" \n", "");
    assert_layout("\nR(1).\r\n", "R(1).\r\n");
    assert_layout("R(1).\r\n/* a\n b */\rR(2).", "R(1).\r\n/* a\r\n b */\r\nR(2).\r\n");
}

#[test]
fn comments_keep_their_text_and_their_place() {
    assert_layout(
        "R(/*a*/1)./* b\n   c */R(\"//\").%d  \n  //e\nT(x)<-//f\nR(x).",
        "R( /*a*/ 1). /* b\n   c */ R(\"//\"). %d\n//e\nT(x) <- //f\n    R(x).\n",
    );
}

#[test]
fn two_spaces_line_up_the_arrows_or_the_comments_of_a_paragraph() {
    assert_layout(
        "T()  <- A(). // a\n長い(x) <- B(x).  // b\n\nU() <- A().\nlonger() <- A().",
        "T()     <- A().  // a\n長い(x) <- B(x). // b\n\nU() <- A().\nlonger() <- A().\n",
    );
    let long = "a_head_that_is_much_too_wide_to_count() <- A().\n";
    assert_layout(
        &format!("T()   <- A().\nUU() <- A().\n{long}"),
        &format!("T()  <- A().\nUU() <- A().\n{long}"),
    );
}

#[test]
fn a_text_that_does_not_parse_has_no_layout() {
    for text in ["T(x <- R(x).", "#node a { R(1).", "R(1).R(2).", "R(\"a).", "/* R(1)."] {
        assert_eq!(formatted(text), None, "{text}");
    }
}

/// `format` itself asserts that the tokens and the comments stay.
#[test]
fn any_white_space_and_comments_between_the_tokens_of_an_example_come_to_rest() {
    let gaps =
        [" ", "  ", "\t", "\n", "\r\n", "\n\n\n", " /* é\n */ ", "  // c \n", " \u{feff}", "\r"];
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let texts = programs_under(&folder).map(|path| std::fs::read_to_string(path.unwrap()).unwrap());
    let texts = texts.collect_vec();
    for seed in seeds(400) {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (text, mut messy, mut done) = (texts.choose(rng).unwrap(), String::new(), 0);
        for (_, bytes) in Token::lexer(text).spanned() {
            messy += &text[std::mem::replace(&mut done, bytes.end)..bytes.end];
            messy += if rng.random_ratio(1, 6) { gaps.choose(rng).unwrap() } else { "" };
        }
        let once = formatted(&messy).unwrap_or_else(|| panic!("seed {seed}:\n{messy}"));
        assert_eq!(formatted(&once).as_ref(), Some(&once), "seed {seed}");
    }
}
