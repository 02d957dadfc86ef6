//! The files in `schemas/` are those that the wire types generate. `DEDALUS_UPDATE=1` rewrites them.

use std::path::Path;
use std::{env, fs};

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use super::calm::{Part, report as calm};
use super::conform::{self, protocol};
use super::diff::report as diff;
use super::faults;
use super::verify;
use crate::log;
use crate::model::trace;
use crate::render::wire;

/// What we write.
fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

/// What we read, in which more may be left out.
fn read<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_deserialize().into_generator().into_root_schema_for::<T>()
}

#[test]
fn the_saved_schemas_are_those_of_the_wire_types() {
    let schemas = [
        ("calm", written::<calm::wire::Report>()),
        ("calm-part", written::<Part>()),
        ("certificate", read::<crate::judge::certificate::wire::Certificate>()),
        ("certification", written::<super::certify::Certification>()),
        ("conform-ready", read::<protocol::Ready>()),
        ("conform-reply", read::<protocol::Reply>()),
        ("conform-request", written::<protocol::Request>()),
        ("conformance", written::<conform::json::Report<'_>>()),
        ("decision", written::<super::decide::report::Wire>()),
        ("equivalence", written::<super::equiv::report::Wire>()),
        ("mpc", written::<super::mpc::wire::Report>()),
        ("diff", written::<diff::Diff>()),
        ("emit", written::<wire::Emission<'_>>()),
        ("explanation", written::<super::explain::wire::Document>()),
        ("faults", written::<faults::json::Report>()),
        ("log-heading", read::<log::wire::Heading>()),
        ("log-step", read::<log::wire::Step>()),
        ("output", read::<trace::wire::Output>()),
        ("repair", written::<super::repair::wire::Repairs>()),
        ("report", written::<super::check::wire::Report>()),
        ("trace", read::<trace::wire::Trace>()),
        ("vector", written::<protocol::Exchange>()),
        ("vectors", written::<conform::json::Vectors<'_>>()),
        ("verdict", written::<verify::json::Decision<'_>>()),
    ];
    let file = |(name, mut schema): (&str, Schema)| {
        schema.insert("title".into(), format!("dedalus-sm {name}").into());
        (format!("{name}.json"), serde_json::to_string_pretty(&schema).unwrap() + "\n")
    };
    let generated = schemas.map(file);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas");
    for (name, text) in &generated {
        if env::var_os("DEDALUS_UPDATE").is_some() {
            fs::write(folder.join(name), text).unwrap();
        }
        let is_current = fs::read_to_string(folder.join(name)).is_ok_and(|saved| saved == *text);
        assert!(is_current, "schemas/{name} is out of date; run this test with DEDALUS_UPDATE=1");
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), generated.len(), "a schema has no type");
}
