//! The compose file. Here Compose only reads it, and the server's settings in it are tried; `scripts/check-compose` runs it.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

#[test]
fn compose_gives_one_server_with_a_volume() {
    let services = services(&[]);
    assert_eq!(names(&services), ["server"]);
    let server = &services["server"];
    assert_eq!(server["volumes"][0]["type"], "volume");
    assert_eq!(server["ports"][0]["target"], 8080);

    let dockerfile = std::fs::read_to_string(testkit::in_checkout("Dockerfile")).unwrap();
    let folder = server["volumes"][0]["target"].as_str().unwrap();
    assert!(dockerfile.contains(&format!("PASSTRAIL_DATABASE=sqlite://{folder}/")));
    assert!(dockerfile.lines().rfind(|line| line.starts_with("USER ")).is_some_and(|line| line == "USER 10001"));
}

#[test]
fn a_profile_gives_replicas_postgres_and_a_proxy() {
    let services = services(&["--profile", "cluster"]);
    assert_eq!(names(&services), ["postgres", "proxy", "replica"]);
    let replica = &services["replica"];
    assert!(replica["deploy"]["replicas"].as_u64().unwrap() > 1);
    assert!(replica["ports"].is_null(), "only the proxy may reach a server that trusts X-Forwarded-For");
    assert!(Path::new(services["proxy"]["volumes"][0]["source"].as_str().unwrap()).is_file());

    let help = testkit::stdout_of(testkit::passtrail().args(["serve", "--help"]));
    for name in names(&replica["environment"]).into_iter().filter(|name| name.starts_with("PASSTRAIL_")) {
        assert!(help.contains(&format!("[env: {name}")), "{name} is not a setting");
    }
    assert!(replica["environment"]["PASSTRAIL_DATABASE"].as_str().unwrap().contains("@postgres/"));
}

fn services(flags: &[&str]) -> Value {
    let tools = std::env::var_os("PASSTRAIL_TEST_TOOLS").expect("run the tests with ./x test");
    let mut compose = Command::new(Path::new(&tools).join("bin/docker-compose"));
    compose.current_dir(testkit::in_checkout("")).args(["--project-name", "passtrail"]).args(flags);
    let config: Value =
        serde_json::from_str(&testkit::stdout_of(compose.args(["config", "--format", "json"]))).unwrap();
    config["services"].clone()
}

fn names(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}
