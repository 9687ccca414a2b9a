//! Each wall and each limit, tried with a shell on files, listeners and processes that the test makes.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use std::{fs, process};

use passtrail_sandbox::{Cancel, Command, End, Error, Jail, Limit, Limits, Output, check_jail};

fn shell(script: &str) -> Command {
    Command::new("/bin/bash").args(["--norc", "-c", script])
}

fn jailed(script: &str) -> Output {
    shell(script).jail(Jail::default()).output().unwrap()
}

fn with_programs() -> Jail {
    Jail { readable: vec!["/bin".into(), "/usr/bin".into()], may_start_programs: true, ..Jail::default() }
}

fn end_under(limits: Limits, jail: Jail, script: &str) -> End {
    shell(script).jail(jail).limits(limits).output().unwrap().end
}

#[test]
fn this_machine_can_jail() {
    check_jail().unwrap();
}

#[test]
fn gives_output_and_status() {
    let output = jailed("echo out; echo err >&2; exit 3");
    assert_eq!((output.end, &output.stdout[..], &output.stderr[..]), (End::Exited(3), &b"out\n"[..], "err\n"));
    assert_eq!(shell("kill -SEGV $$").output().unwrap().end, End::Signalled(11));
    assert!(matches!(Command::new("/no/such/program").output(), Err(Error::Start { .. })));
}

#[test]
fn reads_only_what_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let (input, canary) = (folder.path().join("input"), folder.path().join("canary"));
    fs::write(&input, "given\n").unwrap();
    fs::write(&canary, "secret\n").unwrap();
    let read = |jail: Option<Jail>| {
        let script = "for file in input canary; do read -r line <$file && echo $line; done";
        shell(script).current_dir(folder.path()).jail(jail).output().unwrap().stdout
    };
    assert_eq!(read(None), b"given\nsecret\n");
    assert_eq!(read(Some(Jail { readable: vec![input], ..Jail::default() })), b"given\n");
}

#[test]
fn changes_only_what_is_listed() {
    let (scratch, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let canary = other.path().join("canary");
    fs::write(&canary, "whole").unwrap();
    let mode = || fs::metadata(&canary).unwrap().permissions().mode();
    let mode_before = mode();
    let mut jail = with_programs();
    jail.readable.push(other.path().into());
    jail.writable.push(scratch.path().into());

    let script = "echo x >$0/canary; echo x >$0/new; /bin/chmod 777 $0/canary; /bin/rm $0/canary; /bin/cp $0/canary .";
    let output = shell(script).arg(other.path()).current_dir(scratch.path()).jail(jail).output().unwrap();
    assert_eq!(fs::read_to_string(scratch.path().join("canary")).unwrap(), "whole", "{output:?}");
    assert_eq!((fs::read_to_string(&canary).unwrap().as_str(), mode()), ("whole", mode_before));
    assert!(!other.path().join("new").exists());
}

#[test]
fn has_no_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!("exec 3<>/dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
    listener.set_nonblocking(true).unwrap();
    assert!(!jailed(&script).succeeded());
    assert!(!shell(&script).jail(with_programs()).output().unwrap().succeeded());
    assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
    assert!(shell(&script).output().unwrap().succeeded());
}

#[test]
fn has_only_the_given_environment() {
    let output = Command::new("/usr/bin/env").env("GIVEN", "1").jail(Jail::default()).output().unwrap();
    assert_eq!(output.stdout, b"GIVEN=1\n");
}

#[test]
fn signals_nothing_outside() {
    let mut bystander = process::Command::new("cat").stdin(process::Stdio::piped()).spawn().unwrap();
    assert!(!jailed(&format!("kill {}", bystander.id())).succeeded());
    assert!(bystander.wait().unwrap().success());
}

#[test]
fn starts_programs_only_if_allowed() {
    let start = |jail| shell("/bin/echo started; exit").jail(jail).output().unwrap().stdout;
    assert_eq!(start(with_programs()), b"started\n");
    assert_eq!(start(Jail { may_start_programs: false, ..with_programs() }), b"");
}

#[test]
fn talks_through_inherited_pipes() {
    let ((mut answers, answer), (question, mut questions)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let echo = shell("read -r word <&98; echo $word$word >&99").inherit(98, question).inherit(99, answer);
    let child = echo.jail(Jail::default()).spawn().unwrap();
    questions.write_all(b"so\n").unwrap();
    let mut text = String::new();
    answers.read_to_string(&mut text).unwrap();
    assert_eq!(text, "soso\n");
    assert!(child.wait().unwrap().succeeded());
}

#[test]
fn tells_which_limit_ended_it() {
    let none = Limits::default();
    let time = Limits { time: Some(Duration::from_millis(50)), ..none };
    assert_eq!(end_under(time, Jail::default(), "while :; do :; done"), End::Limit(Limit::Time));

    let memory = Limits { memory: Some(8 << 20), ..none };
    let hoard = "printf -v x %16000000s; while :; do :; done";
    assert_eq!(end_under(memory, Jail::default(), hoard), End::Limit(Limit::Memory));
    assert_eq!(end_under(memory, with_programs(), &format!("({hoard}); exit")), End::Limit(Limit::Memory));

    let output = Limits { output: Some(1000), ..none };
    assert_eq!(end_under(output, Jail::default(), "while :; do echo y; done"), End::Limit(Limit::Output));
    let scratch = tempfile::tempdir().unwrap();
    let fill = format!("while :; do echo y; done >{}/file", scratch.path().display());
    let jail = Jail { writable: vec![scratch.path().into()], ..Jail::default() };
    assert_eq!(end_under(output, jail, &fill), End::Limit(Limit::Output));

    let processes = Limits { processes: Some(3), ..none };
    let four = "for n in 1 2 3 4; do /bin/sleep 600 & done; wait";
    assert_eq!(end_under(processes, with_programs(), four), End::Limit(Limit::Processes));
}

#[test]
fn cancelling_ends_its_children_too() {
    let (cancel, (mut alive, held)) = (Cancel::default(), io::pipe().unwrap());
    let family = shell("/bin/sleep 600 & echo >&9; wait").inherit(9, held).jail(with_programs());
    let child = family.cancel(&cancel).spawn().unwrap();
    alive.read_exact(&mut [0]).unwrap();
    cancel.cancel();
    assert_eq!(child.wait().unwrap().end, End::Cancelled);
    assert_eq!(alive.read(&mut [0]).unwrap(), 0, "the pipe ends with its last holder");
}

#[test]
fn outlives_the_thread_that_started_it() {
    let (stdin, mut feed) = io::pipe().unwrap();
    let child = std::thread::spawn(|| shell("read -r line").stdin(stdin).spawn().unwrap()).join().unwrap();
    feed.write_all(b"\n").unwrap();
    assert!(child.wait().unwrap().succeeded());
}
