use deployer::compat::{check_custom, fit, newer_fields, unknown_fields};
use deployer::health;
use deployer::object::Fields;
use fastrand::Rng;
use serde_json::{Value, json};

use super::{dry_run, fitted, offline, samples, yaml};
use crate::support::{Cluster, VERSIONS};

/// Replaces some values with others of any shape.
fn damage(value: &mut Value, rng: &mut Rng) {
    if rng.u8(..12) == 0 {
        let odd = [
            json!(null),
            json!(true),
            json!(""),
            json!("é"),
            json!(i64::MIN),
            json!(u64::MAX),
            json!(0.5),
            json!([]),
            json!({}),
            json!([null, 1, []]),
            json!({"": {"": null}}),
            json!([value]),
            json!({"properties": value}),
        ];
        *value = rng.choice(odd).unwrap();
    } else if let Value::Object(fields) = value {
        fields.iter_mut().filter(|(name, _)| *name != "kind").for_each(|(_, field)| damage(field, rng));
    } else if let Value::Array(items) = value {
        items.iter_mut().for_each(|item| damage(item, rng));
    }
}

fn old_crd(schema: &Value) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1beta1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "things.random.example.com"},
        "spec": {
            "group": "random.example.com", "version": "v1", "names": {"kind": "Thing", "plural": "things"},
            "validation": {"openAPIV3Schema": schema},
        },
    })
}

#[test]
fn an_object_of_any_shape_is_fitted_once_and_for_all_or_refused_untouched() {
    let (mut rng, servers) = (Rng::with_seed(4), VERSIONS.map(offline));
    let cases = [include_str!("objects/free-form-crd.yaml"), include_str!("objects/checked-crd.yaml")].map(yaml);
    let samples = [samples(), cases.iter().map(|case| old_crd(&case["schema"])).collect()].concat();
    for sample in samples.iter().cycle().take(samples.len() * 100) {
        let (mut damaged, served) = (sample.clone(), rng.choice(&servers).unwrap());
        damage(&mut damaged, &mut rng);
        let mut object = damaged.clone();
        match fit(&mut object, served) {
            Ok(Some(_)) => assert_eq!(fit(&mut object, served), Ok(None), "{damaged}"),
            Ok(None) | Err(_) => assert_eq!(object, damaged),
        }
        let mut thing = rng.choice(cases[0].list("/valid")).unwrap().clone();
        thing.set(&["apiVersion"], "random.example.com/v1");
        let problems =
            [unknown_fields(&damaged), newer_fields(&damaged, &served.version), check_custom(&thing, &damaged)];
        assert!(problems.concat().iter().all(|problem| problem.field.is_some() && problem.fix.is_some()));
        assert!(!matches!(health::assess(&damaged), health::Health::Failed(_)), "nothing fails without a status");
    }
}

#[test]
fn an_ingress_comes_back_from_the_newest_version_as_it_was() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..200 {
        let backend = |rng: &mut Rng| {
            let port = if rng.bool() { json!(rng.u16(1..)) } else { json!(format!("p{}", rng.u8(..))) };
            json!({"serviceName": format!("s{}", rng.u8(..)), "servicePort": port})
        };
        let paths: Value =
            (0..rng.u8(..4)).map(|n| json!({"path": format!("/{n}"), "backend": backend(&mut rng)})).collect();
        let spec = json!({"backend": backend(&mut rng), "rules": [{"http": {"paths": paths}}]});
        let old = json!({"apiVersion": "networking.k8s.io/v1beta1", "kind": "Ingress", "spec": spec});
        let (new, _) = fitted(&old, "1.34");
        assert_eq!(unknown_fields(&new), []);
        assert_eq!(fitted(&new, "1.15").0, old);
    }
}

fn random_schema(rng: &mut Rng, depth: u8) -> Value {
    let mut schema = json!({});
    for _ in 0..rng.u8(..4) {
        let inner = |rng: &mut Rng| random_schema(rng, depth - 1);
        let (keyword, value) = match rng.u8(..if depth == 0 { 6 } else { 14 }) {
            0 | 1 => ("type", json!(rng.choice(["object", "array", "string", "integer", "boolean"]))),
            2 => ("description", json!("A note.")),
            3 => ("required", json!(["a"])),
            4 => ("additionalProperties", json!(rng.bool())),
            5 => ("anyOf", json!([{"type": "string"}, {"type": "integer"}])),
            6..=8 => {
                let name = rng.choice(["b", "metadata", "kind"]).unwrap();
                ("properties", json!({"a": inner(rng), name: inner(rng)}))
            }
            9 => ("items", if rng.u8(..4) == 0 { json!([inner(rng)]) } else { inner(rng) }),
            10 => ("additionalProperties", inner(rng)),
            11 => ("not", inner(rng)),
            _ => (rng.choice(["allOf", "anyOf", "oneOf"]).unwrap(), json!([inner(rng), inner(rng)])),
        };
        schema[keyword] = value;
    }
    schema
}

#[test]
fn any_schema_that_the_oldest_server_takes_becomes_one_that_the_newest_takes() {
    let (mut rng, mut tried) = (Rng::with_seed(6), 0);
    let (oldest, newest) = (offline("1.15"), offline("1.34"));
    for _ in 0..300 {
        let crd = old_crd(&random_schema(&mut rng, 3));
        if dry_run(Cluster::shared("1.15"), &oldest, "", &crd).is_ok() {
            let refusal = dry_run(Cluster::newest(), &newest, "", &fitted(&crd, "1.34").0).err();
            assert_eq!(refusal, None, "{}", crd["spec"]["validation"]);
            tried += 1;
        }
    }
    assert!(tried > 150, "only {tried} schemas were valid");
}
