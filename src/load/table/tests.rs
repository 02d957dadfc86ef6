use itertools::Itertools;

use crate::{Diagnostics, Loader, Table};

/// The facts of `R` at each node.
fn read(program: &str, table: Table) -> Result<String, Diagnostics> {
    let program = Loader::new().text("program", program).table(table).load()?;
    let nodes = program.nodes().iter().map(|node| {
        let facts = node.facts.iter().filter(|fact| fact.relation() == "R");
        format!("{}: {}", node.name, facts.format(" "))
    });
    Ok(nodes.format("; ").to_string())
}

fn csv(content: impl Into<Vec<u8>>) -> Table {
    unsettled(content).header(false)
}

/// A table of which nobody has said whether it has a header.
fn unsettled(content: impl Into<Vec<u8>>) -> Table {
    Table::new("R", "r.csv").content(content)
}

#[track_caller]
fn assert_refused(program: &str, table: Table, words: &str) {
    let error = read(program, table).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn every_usual_form_gives_the_same_facts() {
    let utf16 = "\u{feff}1\té\r\n2\tb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    let forms = [
        "1,é\n2,b\n",
        "1;é\n2;b",
        "\u{feff}1,é\r\n2,b\r\n",
        "1,é\r2,b\r",
        "\n1,é\n\n  \n,\n2,b\n\n",
        "\"1\",\"é\"\n\"2\",\"b\"\n",
        "1, é\u{a0}\n 2 ,b\n",
    ];
    for form in forms.map(Vec::from).into_iter().chain([utf16]) {
        assert_eq!(read("#input R/2.", unsettled(form)).unwrap(), "n0: R(1, \"é\") R(2, b)");
    }
}

#[test]
fn a_declaration_says_how_numbers_are_read() {
    let table = || csv("010\n7.0\n-3\n+4\n−5\n-0\n");
    assert_eq!(read("#input R(int).", table()).unwrap(), "n0: R(-5) R(-3) R(0) R(4) R(7) R(10)");
    assert_eq!(
        read("#input R(string).", table()).unwrap(),
        r#"n0: R("+4") R("-0") R("-3") R("010") R("7.0") R("−5")"#
    );
    for (cell, words) in [("7.5", "no integer"), ("1.000", "in groups"), ("2147483648", "32 bits")]
    {
        assert_refused("#input R(int).", csv(cell), words);
    }
    assert_refused("#input R(int). R(a).", csv("1"), "as `int`");
    assert_refused("#input R(int), R(string).", csv("1"), "other types");
    assert_refused("#input R(float).", csv("1"), "no type");
}

#[test]
fn a_column_that_could_be_read_in_two_ways_needs_a_declaration() {
    for cells in ["007\n008", "7.0", "+7", "1.5", "1 200", "1e3", "1\nN/A", "ann\n7", "1\n\"\""] {
        assert_refused("#input R/1.", csv(cells), "`#input R(string).`");
    }
    let text = "10.100.200.100\n2024-01-31\nnan\n1e";
    assert_eq!(
        read("#input R/1.", csv(text)).unwrap(),
        read("#input R(string).", csv(text)).unwrap()
    );
}

#[test]
fn quotes_keep_separators_spaces_and_line_ends() {
    assert_eq!(
        read("#input R/2.", csv("\"a,b\",\" c\"\n\"d\"\"\",\"e\nf\"\n")).unwrap(),
        r#"n0: R("a,b", " c") R("d\"", "e\nf")"#
    );
    assert_eq!(read("#input R/1.", csv("\"a,b;c\"\n\"\"\n")).unwrap(), r#"n0: R("") R("a,b;c")"#);
}

#[test]
fn the_arity_picks_the_separator_unless_one_is_named() {
    assert_eq!(read("#input R/2.", csv("a,b;c\nd;e")).unwrap(), r#"n0: R("a,b", c) R(d, e)"#);
    assert_eq!(read("#input R/2.", csv("a,\"b;c\"")).unwrap(), r#"n0: R(a, "b;c")"#);
    assert_refused("#input R/2.", csv("a;b;1,5\nb;a;2,5"), "`--separator`");
    let tabbed = Table::new("R", "r.tsv").content("a,b\t1");
    assert_eq!(read("#input R/2.", tabbed).unwrap(), r#"n0: R("a,b", 1)"#);
    assert_eq!(read("#input R/2.", csv("a,b;c").separator(';')).unwrap(), r#"n0: R("a,b", c)"#);
    assert_eq!(read("#input R/1.", csv("a,b").separator('|')).unwrap(), r#"n0: R("a,b")"#);
}

#[test]
fn a_title_is_never_read_as_a_fact_or_taken_for_the_header() {
    for (text, line) in [("Links,\nfrom,to\na,b", 1), ("Links,\nMay,\n,\na,b", 1)] {
        let error = read("#input R/2.", csv(text).header(true)).unwrap_err().to_string();
        assert!(error.contains(&format!("r.csv:{line}:1")), "{error}");
    }
    assert!(read("#input R/2.", csv("Links,\na,b")).is_err());
    assert_eq!(read("#input R/2.", csv("a,\"\"\nb,c")).unwrap(), r#"n0: R(a, "") R(b, c)"#);
    assert_eq!(
        read("#input R/2.", csv("a,\nb,c\nd,")).unwrap(),
        r#"n0: R(a, "") R(b, c) R(d, "")"#
    );
}

#[test]
fn a_comment_is_not_read_as_a_fact() {
    for text in ["# members\nann", "ann\n// gone\nbob", "ann\n  % gone", "-- members\nann"] {
        assert_refused("#input R/1.", csv(text), "like a comment");
    }
    assert_refused("#input R/1.", csv("# members\nname\nann").header(true), "like a comment");
    assert_eq!(read("#input R/1.", csv("#a\n#b")).unwrap(), r##"n0: R("#a") R("#b")"##);
    assert_eq!(read("#input R/1.", csv("\"#a\"\nb")).unwrap(), r##"n0: R("#a") R(b)"##);
    assert_eq!(read("#input R/2.", csv("# from,to\n1,2").header(true)).unwrap(), "n0: R(1, 2)");
}

#[test]
fn a_total_is_not_read_as_a_fact() {
    assert_refused("#input R/2.", csv("a,1\nb,2\nTotal,3\n,\n"), "looks like a total");
    for text in ["a,1\nb,2\n\"Total\",3", "a,1\nb,2\ntotal,4", "a,1\nb,2\nc,3"] {
        assert!(read("#input R/2.", csv(text)).is_ok(), "{text}");
    }
}

#[test]
fn no_fact_is_skipped_as_a_header_and_no_header_is_kept() {
    assert_refused("#input R/2.", csv("a,1\nb,2").header(true), "looks like a fact");
    assert_refused("#input R/2.", csv("u,v\na,b\nu,v\nc,d").header(true), "repeats the header");
    assert_refused("#input R(string).", unsettled("id\n1\n2"), "`--header`");
    assert_refused("#input R/2.", unsettled(",name\nx,\ny,bob"), "`--header`");
    assert!(read("#input R/2.", unsettled("ann,2024-01-31\nbob,2024-02-01")).is_ok());
}

#[test]
fn an_empty_file_is_refused_unless_it_may_be_meant() {
    let rules = "T(x) <- R(x).";
    assert_refused(rules, unsettled("\n"), "`#input R/1.`");
    assert_refused("#input R/1.", unsettled("").header(true), "not even its header");
    assert_eq!(read("#input R/1.", unsettled("")).unwrap(), "n0: ");
    assert_eq!(read(rules, unsettled("name").header(true)).unwrap(), "n0: ");
    assert_eq!(read(rules, Table::new("R", "R.facts").content("")).unwrap(), "n0: ");
}

#[test]
fn souffle_facts_are_read_as_souffle_reads_them() {
    let facts = |content| Table::new("R", "R.facts").content(content);
    for (arity, content, expected) in [
        (2, "\"a\t1\r\n", r#"R("\"a", 1)"#),
        (2, "a\tb\n\t\n \t \n", r#"R("", "") R(" ", " ") R(a, b)"#),
        (2, "a\t\nb\tc", r#"R(a, "") R(b, c)"#),
        (2, "a\tx\nb\t1\n", r#"R(a, x) R(b, "1")"#),
        (2, "a,b\tc\n", r#"R("a,b", c)"#),
        (2, "a,1\n", "R(a, 1)"),
        (1, "# a\n\nb,c\n", r##"R("") R("# a") R("b,c")"##),
        (0, "()\n", "R()"),
    ] {
        let read = read(&format!("#input R/{arity}."), facts(content));
        assert_eq!(read.unwrap(), format!("n0: {expected}"));
    }
    assert_refused("#input R/2.", facts("a\tb\n\nc\td"), "every line is a row");
    assert_refused("#input R/1.", facts("a\tb"), "2 cells");
    assert_refused("#input R/1.", facts("1\n2\n\n"), "mixes numbers and text");
    assert_refused("T() <- R(x), S(x). S(ann).", facts("\"ann\""), "quotes are part");
    assert_refused("T() <- R(1).", facts("x\n1"), "an integer with a string");
}

#[test]
fn the_first_column_may_name_the_node() {
    let table = || csv("node,value\nb,1\n7,2\nb,3\n").by_node(true).header(true);
    let declared = read("#input R/1. #node a, b, \"7\".", table()).unwrap();
    assert_eq!(declared, "a: ; b: R(1) R(3); 7: R(2)");
    assert_eq!(read("#input R/1.", table()).unwrap(), "b: R(1) R(3); 7: R(2)");
}

#[test]
fn a_table_is_given_input_like_any_other() {
    let loader = Loader::new().text("program", "T(x) <- R(x). #node a, b.");
    let program = loader.table(csv("-90\n2\n")).load().unwrap();
    assert_eq!((program.table_facts(), program.default_max_int(0)), (Some(2), 90));
    assert_eq!(program.sources().iter().count(), 1);
}

#[test]
fn the_flag_names_a_relation_and_a_file() {
    let table = Table::argument("R@=a=b.csv").unwrap();
    assert_eq!((table.relation.as_str(), table.by_node), ("R", true));
    assert_eq!(table.origin.name(), "a=b.csv");
    for malformed in ["r.csv", "=r.csv", "@=r.csv", "R="] {
        assert!(Table::argument(malformed).is_err(), "{malformed}");
    }
}
