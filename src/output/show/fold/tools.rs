//! What is known of each tool's lines. A tool's patterns apply only to output that has one of its
//! signs. Every pattern matches from the start of a line, and the first that matches wins.

use super::role::Role::{self, *};

pub(super) struct Tool {
    /// Lines that only this tool prints, looked for near the start and the end of the output.
    pub signs: &'static [&'static str],
    pub lines: &'static [(Role, &'static str)],
}

/// A frame or a note that holds one of these is not in the project's own code.
#[rustfmt::skip]
pub(super) const LIBRARY_MARKS: &[&str] = &[
    "node_modules/", r"node_modules\", "node:", "(<anonymous>)", "(index ", "<Jasmine>", "(native",
    "ext:", "https://jsr.io/", "https://deno.land/",
    "site-packages", "dist-packages", "/lib/python", r"\Lib\", "<frozen ",
    "/rustc/", "/.cargo/registry/", "/rustlib/", "<unknown>",
    "go/src/runtime/", "go/src/testing/", "go/src/reflect/", "/src/testing/testing.go", "/src/runtime/panic.go",
    "/pkg/mod/", "_testmain.go",
    "at java.", "at javax.", "at jdk.", "at sun.", "at kotlin.", "at kotlinx.", "at scala.", "at junit.",
    "at org.junit.", "at org.testng.", "at org.hamcrest.", "at org.assertj.", "at org.opentest4j.",
    "at org.mockito.", "at org.apache.maven.", "at org.gradle.", "at worker.org.gradle.",
    "at org.springframework.", "at System.", "at Microsoft.", "at Xunit.", "at NUnit.",
    "/gems/", "/lib/ruby/", "<internal:", "/vendor/", "/usr/share/php/",
    "/usr/include/", "/usr/lib/", "/include/c++/", "libsanitizer/", "compiler-rt/", "sysdeps/", "csu/",
    " testing::", " in _start", " in __libc_",
];

/// These apply after the patterns of whichever tools were recognised.
#[rustfmt::skip]
pub(super) const COMMON_LINES: &[(Role, &str)] = &[
    (Progress, r" *(?:✓|✔|√)(?: |$)|\[(?i:pass(?:ed)?)\] |\S+:\d+:\w+:PASS$"),
    (Progress, r"> \S+@\S* \S+(?: \S+)?$|npm (?:notice|fund)\b"),
    (Progress, r"g?make(?:\[\d+\])?: (?:Entering|Leaving) directory "),
    (Progress, r"(?:\S*[/-])?(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(?:-\d+)? +-|ar [cqrsuv]+ |ranlib "),
    (Progress, r"\[ *\d+%\] (?:Building|Linking|Built|Generating) |\[\d+/\d+\] (?:Building|Compiling|Linking|Generating) "),
    (Summary, r"g?make(?:\[\d+\])?: \*\*\* |ninja: build stopped"),
    (Noise, r" *(?:-{4,}|={4,}|(?:─)+) *$"),
    (Frame, r"\s+at (?:async )?(?:.*\(.*\)|\S+:\d+(?::\d+)?|<Jasmine>)(?: \{| ~?\[.*\])?$"),
    (Frame, r"\s+#\d+ +0x[0-9a-f]+ "),
    (Noise, r"\s+\.\.\. \d+ (?:more|common frames omitted)$"),
    (PythonFrame, r#" +File "[^"]+", line \d+"#),
    (Noise, r"Traceback \(most recent call last\):$"),
    (Noise, r" +(?:generatedMessage: \w+|code: 'ERR_ASSERTION'|operator: '\w+'|diff: 'simple'),?$"),
];

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    // pytest
    Tool {
        signs: &[
            r"=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$",
            r"\d+ (?:passed|failed|errors?|skipped)\b.* in \d+\.\d+s",
        ],
        lines: &[
            (Summary, r"(?:=+ )?\d+ (?:passed|failed|errors?|skipped|deselected)\b.* in \d|!!!+ |_+ coverage: "),
            (Progress, r"=+ (?:test session starts|FAILURES|ERRORS|PASSES|warnings summary|short test summary info) =+$"),
            (Summary, r"=+ \w.* =+$"),
            (Progress, r"platform \w+ -- |(?:rootdir|configfile|plugins|testpaths|cachedir|asyncio|created): |-- Docs: "),
            (Progress, r"collect(?:ed|ing) |\d+ workers? \[|scheduling tests |bringing up nodes|hypothesis profile "),
            (Progress, r"(?:\S+\.py )?[.FEsxX]+ +\[ *\d+%\]$|PASSED \S+::|\[gw\d+\] \[ *\d+%\] PASSED "),
            (Mention, r"(?:FAILED|ERROR) \S+(?:\.py|::)|\[gw\d+\] \[ *\d+%\] (?:FAILED|ERROR) "),
            (Progress, r"\S+\.py::.* PASSED(?: +\[ *\d+%\])?$|\S+\.py::\S+ $"),
            (Mention, r"\S+\.py::.* (?:FAILED|ERROR)(?: +\[ *\d+%\])?$"),
            (Title, r"\S+\.py(?:::\S+|: \d+ warnings?)$"),
            (Warning, r"  \S+:\d+: \w*Warning: "),
            (Noise, r"(?:_ ){3,}|\w+ = <[\w.<>]+ (?:object at 0x[0-9a-f]+|testMethod=\w+)>$|\[gw\d+\] \w+ -- Python "),
            (Noise, r"E +Use -v+ to |Hint: make sure your test modules|Traceback:$"),
            (Failure, r"_+ \S.* _+$"),
            (Captured, r"-+ Captured .* -+$"),
            (PythonFrame, r"(?:\S+\.py|<[^>]+>):\d+: (?:in \S+|\w*)$"),
            (Statement, r">   "),
            (Detail, r"\w+ = \S|ImportError while importing test module "),
            (Listing, r"    "),
        ],
    },
    // unittest, and Django's runner
    Tool {
        signs: &[r"Ran \d+ tests? in \d+\.\d+s$"],
        lines: &[
            (Summary, r"Ran \d+ tests? in |(?:OK|FAILED)(?: \(.*\))?$"),
            (Failure, r"(?:FAIL|ERROR): \S+ \("),
            (Progress, r"[.EFsx]+$|.* \.\.\. ok$"),
            (Mention, r".* \.\.\. (?:FAIL|ERROR)$"),
            (Title, r"test\w* \([\w.]+\)$"),
        ],
    },
    // cargo nextest, which indents what each test's process prints
    Tool {
        signs: &[r" +Nextest run ID ", r" +Summary \[ *\d+\.\d+s\] "],
        lines: &[
            (Progress, r" +PASS \[| +Nextest run ID | +Starting \d+ tests? |(?:─){8,}$"),
            (Summary, r" +Summary \[| +Cancell?ing due to |warning: \d+/\d+ tests? w"),
            (Failure, r" +(?:TRY \d+ )?(?:FAIL|TIMEOUT|ABORT|SIG[A-Z]+) \["),
            (Noise, r"  std(?:out|err) (?:─)+$|    running 1 test$|    test \S+ \.\.\. FAILED$|    test result: "),
            (MentionList, r"    failures:$"),
        ],
    },
    // cargo, rustc, clippy and Rust's test harness; also Ruff, which reports in their manner
    Tool {
        signs: &[
            r" +(?:Compiling|Checking) \S+ v\d", r" +Finished `?\w+`? ", r"running \d+ tests?$", r"test result: ",
            r"error(?:\[E\d+\]: |: could not compile )", r" +--> \S+:\d+:\d+$",
        ],
        lines: &[
            (Progress, r" +(?:Compiling|Checking|Documenting|Downloading|Downloaded|Fresh|Adding) \S+ v\d"),
            (Progress, r" +(?:Blocking waiting|Updating \S+ index|Downloading crates|Locking \d+ package)"),
            (Progress, r"running \d+ tests?$|test .* \.\.\. ok$|[.Fi]+(?: \d+/\d+)?$|all doctests ran in "),
            (Progress, r"test result: ok\. 0 passed; 0 failed; 0 ignored|(?:For more information|Some errors have) "),
            (Title, r" +(?:Running (?:unittests )?\S+ \(|Doc-tests )"),
            (Passed, r"test result: ok\.| +Finished `?\w+`? "),
            (Summary, r"test result: |warning: `\S+` .*generated \d+ warning|warning: build failed"),
            (Summary, r"error: (?:could not compile |(?:doc)?test (?:run )?failed|\d+ targets? failed)"),
            (Mention, r"test .* \.\.\. FAILED$"),
            (MentionList, r"failures:$"),
            (Failure, r"---- .* stdout ----$"),
            (Frame, r" *thread '.*' (?:\(\d+\) )?panicked at \S+:$| *--> \S+:\d+"),
            (Noise, r" *(?:note: (?:run with `RUST_BACKTRACE|Some details are omitted)|stack backtrace:$)"),
            (Noise, r" += (?:help: (?:for further information|to override `-)|note: `(?:-[DW] |#\[(?:warn|deny)))"),
            (Function, r" +\d+: +\S"),
            (Error, r"error(?:\[\w+\])?: |[A-Z]+\d{3,4} \S"),
            (Warning, r"warning(?:\[\w+\])?: "),
            (Note, r"(?:help|note)(?::|$)"),
            (Detail, r" *\d+ +[|+~-]| += (?:help|note): | +\|$|\.\.\.|   +::: "),
        ],
    },
    // go test and go build
    Tool {
        signs: &[r"=== RUN ", r" *--- (?:FAIL|PASS): ", r"(?:ok  |FAIL)\t\S", r"\S+\.go:\d+:\d+: "],
        lines: &[
            (Start, r"=== (?:RUN|CONT|NAME) "),
            (Progress, r" *--- PASS: |=== PAUSE |(?:PASS|FAIL)$|\?   \t|go: downloading "),
            (Failure, r" *--- FAIL: "),
            (Passed, r"ok  \t"),
            (Summary, r"FAIL\t|exit status \d+$|coverage: "),
            (Title, r"# \S+(?: \[\S+\])?$"),
            (Error, r"(?:vet: )?\S+\.go:\d+:\d+: "),
            (Frame, r"(?:\t| {6})\S+\.(?:go|s):\d+(?: \+0x[0-9a-f]+.*)?$"),
            (Function, r"(?:  )?(?:created by \S+.*|[\w./-]+(?:\.\(\*?\w+\)[\w.]+)?(?:\[\.\.\.\])?\(.*\))$"),
            (Detail, r" +\tTest: +\t"),
        ],
    },
    // Jest
    Tool {
        signs: &[r"Test Suites: .*\d+ total$", r"(?:PASS|FAIL) \S+\.[cm]?[jt]sx?\b"],
        lines: &[
            (Title, r"(?:PASS|FAIL) \S"),
            (Progress, r"Snapshots: +0 total$|Time: |Ran all test suites|Summary of all failing tests$"),
            (Summary, r"(?:Test Suites|Tests|Snapshots): |-+\|-"),
            (Mention, r" +(?:✕|×) "),
            (Start, r"  ● Console$|  console\.\w+$"),
            (Failure, r"  ● "),
            (Detail, r" +> +\d+ \|"),
            (Noise, r" +\d+ \|| +\| *\^$"),
        ],
    },
    // Vitest
    Tool {
        signs: &[r" RUN  v\d+\.\d+", r" Test Files  \d"],
        lines: &[
            (Progress, r" RUN  v\d| +(?:Start at|Duration)  |(?:⎯)+(?: Failed \w+ \d+ (?:⎯)+|\[\d+/\d+\]⎯)?$"),
            (Progress, r" ❯ .*\(\d+ tests?\b| +❯ .* \(\d+\)$"),
            (Summary, r" +(?:Test Files|Tests|Errors|Snapshots)  \d|(?:⎯)+ Unhandled Errors | % Coverage report"),
            (Mention, r" +× "),
            (Mention, r" +→ "),
            (SharedFailure, r" FAIL  "),
            (Failure, r"(?:⎯)+ (?:Unhandled \w+|Uncaught Exception) "),
            (Start, r"std(?:out|err) \| "),
            (Frame, r" ❯ .*:\d+:\d+$"),
            (Listing, r" +\d+\|"),
            (Statement, r" +\| *\^+$"),
        ],
    },
    // Mocha
    Tool {
        signs: &[r"  \d+ passing \(\d", r" +at Context\.<anonymous> \("],
        lines: &[
            (Summary, r"  \d+ (?:passing|failing|pending)\b"),
            (Failure, r"  \d+\) "),
            (Mention, r" {4,}\d+\) "),
            (Progress, r"  (?:[.,!]|․)+$"),
            
            (Name, r" {7,}\S"),
        ],
    },
    // node --test, with its spec reporter
    Tool {
        signs: &[r"ℹ (?:tests|pass) \d+$", r" *✖ .* \(\d+\.\d+ms\)$"],
        lines: &[
            (Progress, r" *▶ |ℹ (?:duration_ms |suites |(?:cancelled|skipped|todo) 0$)|✖ failing tests:$"),
            (Summary, r"ℹ "),
            (Title, r"test at \S+:\d+"),
            (Failure, r" *✖ "),
        ],
    },
    // TAP, as node --test, tap, tape, Bats and prove -v print it
    Tool {
        signs: &[r"TAP version \d+$", r"1\.\.\d+$", r"# (?:tests|pass) +\d+$"],
        lines: &[
            (Summary, r" *ok \d+ .*# (?i:skip|todo)|# (?:tests|pass|fail) +\d|# (?:cancelled|skipped|todo) [1-9]"),
            (Progress, r" *ok \d+\b| *# Subtest: | +1\.\.\d+$|TAP version |# (?:suites|duration_ms|cancelled|skipped|todo) \d"),
            (Passed, r"1\.\.\d+$"),
            (Failure, r" *not ok\b"),
            (Noise, r" +(?:---$|\.\.\.$|duration_ms: |type: '|failureType: |name: '\w*Error'$|stack: \|-$|code: 'ERR_TEST_FAILURE')"),
            (Detail, r" +location: |#   `.*' failed"),
            (Frame, r" +(?:async |new )?(?:\S+(?: \[as \w+\])? \((?:\S+:\d+:\d+|<anonymous>|index \d+)\)|(?:file|node):\S+:\d+:\d+)$"),
            (Frame, r"# +\(?(?:in test file|from function) |#   at \S+ line \d+\.$"),
        ],
    },
    // prove
    Tool {
        signs: &[r"Result: (?:PASS|FAIL)$"],
        lines: &[
            (Progress, r"\S+\.t \.+ ok$|ok$|Test Summary Report$"),
            (Summary, r"Result: |Files=\d+, Tests=|# Looks like you |\S+\.t \.+ |\S+\.t +\(Wstat"),
            (Failure, r"#   Failed test"),
            (Frame, r"#   at \S+ line \d+\.$"),
        ],
    },
    // bun test
    Tool {
        signs: &[r"bun test v\d"],
        lines: &[
            (Progress, r"bun test v\d|\(pass\) | \d+ expect\(\) calls$"),
            (Summary, r" \d+ (?:pass|fail|skip|todo|errors?)$|Ran \d+ tests? across |\d+ tests? \w+:$|\((?:skip|todo)\) "),
            (Title, r"\S+\.[cm]?[jt]sx?:$"),
            (LateFailure, r"\(fail\) "),
            (Listing, r" *\d+ \|"),
            (Statement, r" *\^$"),
        ],
    },
    // deno test
    Tool {
        signs: &[r"running \d+ tests? from \S+$", r"(?:ok|FAILED) \| \d+ passed"],
        lines: &[
            (Summary, r"(?:ok|FAILED) \| \d+ passed|error: Test failed$"),
            (Progress, r"running \d+ tests? from |Check \S+$| (?:ERRORS|FAILURES) $|.* \.\.\. ok \(\w+\)$"),
            (Mention, r".* \.\.\. FAILED \(.*\)$"),
            (Failure, r"\S.* => \S+:\d+:\d+$"),
        ],
    },
    // AVA
    Tool {
        signs: &[r"  \d+ tests? (?:passed|failed)$"],
        lines: &[
            (Summary, r"  \d+ (?:tests? \w+|uncaught exceptions?|unhandled rejections?)$"),
            (Frame, r"  › \S.*:\d+:\d+\)?$"),
        ],
    },
    // uvu
    Tool {
        signs: &[r"  Total: +\d+$"],
        lines: &[
            (Progress, r"(?:(?:•|✘) )+ +\(\d+ / \d+\)$|  Duration: "),
            (Summary, r"  (?:Total|Passed|Skipped): +\d"),
            (Failure, r"   FAIL  "),
        ],
    },
    // Jasmine
    Tool {
        signs: &[r"\d+ specs?, \d+ failures?"],
        lines: &[
            (Progress, r"Started$|[.F*]+$|Failures:$|Finished in \d"),
            (Summary, r"\d+ specs?, \d+ failure|Pending:$|Randomized with seed "),
            (Failure, r"\d+\) "),
            (Noise, r"  (?:Message|Stack):$"),
        ],
    },
    // RSpec
    Tool {
        signs: &[r"\d+ examples?, \d+ failures?"],
        lines: &[
            (Progress, r"[.F*]+$|Failures:$|Failed examples:$|Finished in \d"),
            (Summary, r"\d+ examples?, \d+ failure|Pending: "),
            (Failure, r"  \d+\) |An error occurred (?:while|in) "),
            (Mention, r"rspec \S+ # "),
            (Detail, r" *Failure/Error: "),
            (Frame, r" *# \S+:\d+(?::in |$)"),
            (Outline, r"  +\S"),
        ],
    },
    // Minitest
    Tool {
        signs: &[r"\d+ runs, \d+ assertions, \d+ failures"],
        lines: &[
            (Progress, r"# Running:$|[.FES]+$|Finished in \d|\S+#.* = \d+\.\d+ s = \.$"),
            (Mention, r"\S+#.* = \d+\.\d+ s = [EF]$"),
            (Summary, r"\d+ runs, \d+ assertions"),
            (Failure, r"(?: +\d+\) )?(?:Error|Failure|Skipped):$"),
            (Name, r"\S+#test"),
            (Frame, r"    \S+:\d+:in "),
        ],
    },
    // PHPUnit
    Tool {
        signs: &[r"PHPUnit \d+\.\d+"],
        lines: &[
            (Progress, r"PHPUnit \d|(?:Runtime|Configuration|Time): |[.FEWSIRDN]+ +\d+ / \d+ \(|(?:ERRORS|FAILURES)!$"),
            (Summary, r"There (?:was|were) \d+ |Tests: \d|OK\b"),
            (Failure, r"\d+\) \S"),
            (Frame, r"\S+\.php:\d+$"),
        ],
    },
    // Maven, with Surefire
    Tool {
        signs: &[r"\[INFO\] (?:Scanning for projects|BUILD (?:SUCCESS|FAILURE))"],
        lines: &[
            (Progress, r"\[INFO\] *(?:-.*)?$|\[INFO\] +(?:Scanning|Building|Running|Compiling|Changes|Recompiling|Copying|Using|skip|from|T E S T S|Results|Total time|Finished at|Nothing to|Download)"),
            (Progress, r"\[ERROR\] (?:$|-> \[Help|\[Help \d|To see the full stack|Re-run Maven|For more information about|Please refer to |See \S+ for the individual|See dump files|COMPILATION ERROR|(?:Failures|Errors): $)"),
            (Progress, r"\[INFO\] Tests run: .* Skipped: 0, Time elapsed|\[ERROR\] Tests run: .* Time elapsed|Download(?:ing|ed) from "),
            (Summary, r"\[\w+\] (?:Tests run: |BUILD |\d+ errors? |Failed to execute goal )"),
            (Failure, r"\[ERROR\] \S.* Time elapsed: .*<<< "),
            (Error, r"\[ERROR\] \S+:\[\d+,\d+\] "),
            (Detail, r"\[ERROR\]   (?:symbol|location|reason|required|found):"),
            (Mention, r"\[ERROR\]   \w[\w$]*[.>]\w"),
            (Warning, r"\[WARNING\] "),
        ],
    },
    // Gradle
    Tool {
        signs: &[r"> Task :", r"BUILD (?:SUCCESSFUL|FAILED) in \d"],
        lines: &[
            (Summary, r"BUILD \w+ in |\d+ tests? completed|FAILURE: |> Task \S+ FAILED$"),
            (Title, r"> Task :"),
            (Progress, r"\d+ actionable tasks?: |\* Try:$|> (?:Run with --|Get more help)|\S.* > .* PASSED$"),
            (Failure, r"\S.* > .* FAILED$"),
        ],
    },
    // JUnit 4's and JUnit 5's console runners
    Tool {
        signs: &[r"JUnit version \d", r"Test run finished after \d"],
        lines: &[
            (Progress, r"JUnit version |[.EI]+$|Time: \d|FAILURES!!!$|\[ +0 \w+ \w+ +\]$|\[ +\d+ containers |Thanks for using JUnit"),
            (Progress, r"(?:[ |'+-]|│|├|└|─)+.* (?:✔|\[OK\])$"),
            (Mention, r"(?:[ |'+-]|│|├|└|─)+.* (?:✘|\[X\]) "),
            (Summary, r"There (?:was|were) \d+ |Tests run: |OK \(|Test run finished |\[ +\d+ tests |Failures \(\d+\):$"),
            (Failure, r"\d+\) \S|  JUnit \w+:"),
            (Noise, r"    MethodSource \[| {7}(?:org\.junit|org\.opentest4j|java|jdk)\.\S+\(.*\)$| {7}\[\.\.\.\]$"),
            (Frame, r" {7}\S+\(\w+\.\w+:\d+\)$"),
        ],
    },
    // dotnet build and dotnet test
    Tool {
        signs: &[r"  Determining projects to restore", r"Build (?:succeeded|FAILED)\.$", r"(?:Passed|Failed)! +- Failed: "],
        lines: &[
            (Progress, r"  (?:Determining projects|Restored |All projects are|\S+ -> |Passed )|Time Elapsed "),
            (Progress, r"Test run for |VSTest version |Starting test execution|A total of \d+ test files"),
            (Summary, r"Build (?:succeeded|FAILED)\.$| +\d+ (?:Warning|Error)\(s\)$|(?:Passed|Failed)! +- "),
            (Mention, r"\[xUnit\.net .*\[FAIL\]$"),
            (Failure, r"  Failed \S"),
            (Noise, r"  (?:Error Message|Stack Trace):$"),
            (Frame, r" +at .* in .*:line \d+$"),
        ],
    },
    // GoogleTest
    Tool {
        signs: &[r"\[==========\] "],
        lines: &[
            (Summary, r"\[==========\] \d+ tests? |\[  (?:PASSED|FAILED|SKIPPED) +\] \d+ tests?"),
            (Progress, r"\[(?:       OK |----------|==========)\]|Running main\(\) | *\d+ FAILED TESTS?$"),
            (Start, r"\[ RUN      \] "),
            (LateFailure, r"\[  FAILED  \] .*\(\d+ ms\)$"),
            (Mention, r"\[  FAILED  \] "),
            (Frame, r"\S+:\d+: Failure$"),
        ],
    },
    // The sanitizers
    Tool {
        signs: &[r"==\d+==ERROR: \w+Sanitizer"],
        lines: &[
            (Noise, r"Shadow bytes? |(?:  |=>)0x[0-9a-f]+:[ \[][0-9a-f]{2}|  [A-Z][a-z A-Z]+: +[0-9a-f]{2}(?: [0-9a-f]{2})* ?$"),
            (Noise, r"\s+#\d+ +0x[0-9a-f]+ in main \(\S+\+0x"),
        ],
    },
    // CTest
    Tool {
        signs: &[r"Test project \S", r"\d+% tests passed"],
        lines: &[
            (Progress, r"Test project | +Start +\d+: | *\d+/\d+ Test +#\d+: .* Passed +\d|Total Test time |Errors while running CTest"),
            (Summary, r"\d+% tests passed|The following tests | *\d+/\d+ Test +#\d+: "),
        ],
    },
    // meson test
    Tool {
        signs: &[r"Full log written to \S+testlog", r"ninja: Entering directory "],
        lines: &[(Progress, r" *\d+/\d+ .* OK +\d+\.\d+s$|ninja: (?:Entering directory|no work to do)")],
    },
    // Compilers and linters that put the place first: GCC, Clang, javac, tsc, C#, mypy and Pyright
    Tool {
        signs: &[
            r"\S+:\d+(?::\d+)?: (?:fatal error|error|warning): ", r"\S+\(\d+,\d+\): (?:error|warning) ",
            r" *\S+:\d+:\d+ - (?:error|warning)", r"\[ *\d+%\] Buil", r"\[\d+/\d+\] (?:Building|Compiling) ",
        ],
        lines: &[
            (Error, r" *\S+(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+ -) (?:fatal )?error\b"),
            (Warning, r" *\S+(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+ -) warning\b"),
            (Note, r"\S+:\d+(?::\d+)?: note: "),
            (Title, r"\S+: (?:In|At) \w|In file included from | +from \S+:\d+[,:]$|\S+:\d+:\d+: +required (?:from|by) "),
            (Summary, r"Found \d+ errors?|\d+ (?:errors?|warnings?)\b"),
            (Detail, r" *(?:\d+|\+\+\+)? +\|"),
        ],
    },
    // Linters with a code in place of a severity: Flake8, Pylint, and Ruff in its concise form
    Tool {
        signs: &[r"\S+\.py:\d+:\d+: [A-Z]+\d{3,4}\b"],
        lines: &[(Error, r"\S+\.py:\d+:\d+: [A-Z]+\d{3,4}\b"), (Title, r"\*{5,} Module ")],
    },
    // Node, when a runner or a bundler crashes before it prints anything of its own
    Tool { signs: &[r" +at .*\(node:internal/"], lines: &[] },
    // Any other runner that ends with a count of its passes. Only the common patterns apply.
    Tool {
        signs: &[r"\W*(?:\d+ (?:tests? |specs? )?pass(?:ed|ing)?\b|(?i:pass(?:ed)?):? +\d+\b|\d+ Tests \d+ Failures)"],
        lines: &[],
    },
];
