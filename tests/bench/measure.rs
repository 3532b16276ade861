//! How a job is timed, and the generated inputs.

use crate::support::*;
use std::process::{Command, Stdio};

/// Wall and CPU time come from bash, which counts milliseconds, and peak memory from GNU time.
const TIMED: &str = r#"TIMEFORMAT='%3R %3U %3S'; { time command time -q -f %M -o ../rss "$@" >../out 2>&1; } 2>../cpu"#;

/// `prepare` gives the command and whatever must outlive it. Returns the median wall time.
pub fn measure<T>(
    label: &str,
    project: &Project,
    code: i32,
    mut prepare: impl FnMut() -> (Command, T),
) -> f64 {
    let mut samples: [Vec<f64>; 3] = Default::default();
    for _ in 0..5 {
        let (command, _server) = prepare();
        let mut timed = project.program("bash");
        timed
            .args(["-c", TIMED, "bash"])
            .arg(command.get_program())
            .args(command.get_args())
            .stdout(Stdio::null());
        let status = timed.status().unwrap();
        assert_eq!(
            status.code(),
            Some(code),
            "{label}: {}",
            kodr::text::tail(&project.read("../out"), 2000)
        );
        let report = project.read("../cpu") + &project.read("../rss");
        let numbers: Vec<f64> = report
            .split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect();
        samples[0].push(numbers[0] * 1e3);
        samples[1].push((numbers[1] + numbers[2]) * 1e3);
        samples[2].push(numbers[3] / 1024.0);
    }
    report(label, samples)
}

/// Five samples each of wall time, CPU time and peak memory. Returns the median wall time.
pub fn report(label: &str, samples: [Vec<f64>; 3]) -> f64 {
    let [wall, cpu, memory] = samples.map(|mut values| {
        values.sort_by(f64::total_cmp);
        values[2]
    });
    println!("{label:58}{wall:>10.0}{cpu:>10.0}{memory:>10.1}");
    wall
}

pub fn program(label: &str, project: &Project, code: i32, words: &[&str]) {
    let name = if words[0] == "kodr" {
        project.program.to_str().unwrap()
    } else {
        words[0]
    };
    if is_installed(name) {
        measure(label, project, code, || {
            let mut command = Command::new(name);
            command.args(&words[1..]);
            (command, ())
        });
    }
}

pub fn run(
    label: &str,
    project: &Project,
    code: i32,
    replies: &[Reply],
    arguments: &[&str],
) -> f64 {
    let replies: Vec<Reply> = replies
        .iter()
        .cloned()
        .chain([say("Done.")])
        .map(|reply| reply.encoded(true))
        .collect();
    measure(label, project, code, || {
        let server = Server::script(replies.clone());
        (
            project.command(
                &server,
                &[
                    &["do it", "--max-context-bytes", "0", "--max-turns", "2000"],
                    arguments,
                ]
                .concat(),
            ),
            server,
        )
    })
}

/// Like source code, and never repeating itself.
pub fn code(random: &mut Random, bytes: usize) -> String {
    let words = [
        "value", "index", "buffer", "result", "parse", "config", "handle", "request", "length",
        "state", "token", "write",
    ];
    let mut text = String::new();
    while text.len() < bytes {
        let [a, b, c] = [(); 3].map(|()| random.pick(&words));
        text += &format!(
            "    let {a}_{} = self.{b}({c}, {});\n",
            random.below(100_000),
            random.below(100)
        );
    }
    text
}

pub fn tree(files: usize, bytes: usize) -> Project {
    let (project, mut random) = (Project::new(&[]), Random(1));
    for n in 0..files {
        let size = random.below(2 * bytes);
        project.write(
            &format!("m{}/p{}/f{n}.rs", n % 40, n % 1000),
            code(&mut random, size),
        );
    }
    project
}
