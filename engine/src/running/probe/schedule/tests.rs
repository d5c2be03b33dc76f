//! The schedule in made-up worlds, where a table says how each test ends on each mutant.

use fixedbitset::FixedBitSet;
use goesred_grammars::mutation::{Operator, Placement};

use super::*;

const ENDINGS: [Status; 6] = [
    Status::Passed,
    Status::Passed,
    Status::Passed,
    Status::Crashed,
    Status::TimedOut,
    Status::Failed,
];

/// By test and then by mutant. Nothing means that the test does not reach it.
struct World {
    endings: Vec<Vec<Option<Status>>>,
    placements: Vec<Placement>,
}

impl World {
    fn random(random: &mut fastrand::Rng) -> World {
        let sites = random.usize(1..12);
        let mut ending = || random.bool().then(|| ENDINGS[random.usize(..ENDINGS.len())]);
        let endings = (0..8).map(|_| (0..sites).map(|_| ending()).collect()).collect();
        let placement =
            |_| if random.u8(..4) == 0 { Placement::Rewrite } else { Placement::Switch };
        World { endings, placements: (0..sites).map(placement).collect() }
    }

    /// Four tests to a file.
    fn schedule(&self, goal: Goal, lanes: usize) -> Schedule {
        let fault = |placement: &Placement| Fault {
            scope: 0,
            operator: Operator::FlipEq,
            placement: *placement,
            nearness: Nearness::Elsewhere,
            start: Start::Warm,
        };
        let standing = |(test, row): (usize, &Vec<Option<Status>>)| {
            let all: FixedBitSet = (0..row.len()).filter(|it| row[*it].is_some()).collect();
            let reach = Reach { own: all.clone(), needed: all.clone(), all, ..Reach::default() };
            Standing {
                file: test / 4,
                cases: 1,
                is_slow: test == 6,
                is_quick_to_start: true,
                reach,
                ..Standing::default()
            }
        };
        let standings = self.endings.iter().enumerate().map(standing).collect();
        Schedule::new(goal, self.placements.iter().map(fault).collect(), standings, lanes)
    }

    fn answer(&self, job: &Job) -> Answer {
        let mut results = Results::new();
        for test in &job.tests {
            let status = match job.task {
                Task::Trace => return Answer::Reach(Reach::default()),
                Task::Together(_) => {
                    let passes = |site: &Site| self.endings[test.0][site.0] == Some(Status::Passed);
                    // Each run comes to only half of them.
                    let met = job.together[..job.together.len() / 2].to_vec();
                    return if met.iter().all(passes) { Answer::Met(met) } else { Answer::Broken };
                }
                Task::Control(_) => Status::Passed,
                // On every other mutant a slow test's end comes too late for a glance.
                Task::Try(site, Pace::Glance) if site.0 % 2 == 0 => Status::TimedOut,
                Task::Try(site, _) | Task::Confirm(site) => self.endings[test.0][site.0]
                    .expect("only a test that reaches a mutant runs on it"),
            };
            results.insert(*test, Ending { status, detail: String::new() });
            let is_last = match job.task {
                Task::Try(_, Pace::UntilKill) => status >= Status::TimedOut,
                Task::Try(_, Pace::Hasty) => status == Status::TimedOut,
                _ => false,
            };
            if is_last {
                break;
            }
        }
        Answer::Results(results)
    }

    /// Runs a schedule to its end, with jobs ending in any order. Gives them in that order.
    fn run(&self, schedule: &mut Schedule, random: &mut fastrand::Rng) -> Vec<Job> {
        let (mut running, mut done) = (Vec::new(), Vec::new());
        loop {
            while running.len() < schedule.lanes
                && let Some(job) = schedule.next()
            {
                running.push(job);
            }
            if running.is_empty() {
                return done;
            }
            let job = running.swap_remove(random.usize(..running.len()));
            schedule.record(&job, self.answer(&job));
            done.push(job);
        }
    }
}

fn tries(jobs: &[Job]) -> Vec<(usize, Vec<usize>)> {
    let tried = |job: &Job| match job.task {
        Task::Try(site, _) => Some((site.0, job.tests.iter().map(|it| it.0).collect())),
        _ => None,
    };
    jobs.iter().filter_map(tried).collect()
}

#[test]
fn the_answers_are_those_of_running_everything_on_everything() {
    let mut random = fastrand::Rng::with_seed(16);
    for round in 0..900 {
        let world = World::random(&mut random);
        let goal = [Goal::EachTest, Goal::EveryMutant, Goal::Ranking][round / 3 % 3];
        let mut schedule = world.schedule(goal, 1 + round % 3);
        world.run(&mut schedule, &mut random);
        for (test, row) in world.endings.iter().enumerate() {
            let can_fail = row.contains(&Some(Status::Failed));
            assert_eq!(schedule.proof(TestId(test)).is_some(), can_fail);
            assert!(
                can_fail || (0..row.len()).all(|it| !schedule.is_untried(TestId(test), Site(it)))
            );
        }
        for (site, trial) in schedule.trials.iter().enumerate().filter(|_| goal != Goal::EachTest) {
            let files = if goal == Goal::Ranking { [0..4, 4..8] } else { [0..8, 0..0] };
            for file in files {
                let kills = |test: usize| world.endings[test][site] > Some(Status::Passed);
                let has_killed =
                    |test| trial.results.get(&TestId(test)).is_some_and(Ending::is_red);
                assert_eq!(file.clone().any(has_killed), file.clone().any(kills));
            }
        }
    }
}

#[test]
fn a_schedule_that_is_told_an_earlier_runs_answers_repeats_none_of_it() {
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..200 {
        let world = World::random(&mut random);
        let whole = world.run(&mut world.schedule(Goal::EveryMutant, 1), &mut random);
        let known = &whole[..random.usize(..=whole.len())];
        let mut resumed = world.schedule(Goal::EveryMutant, 1);
        known.iter().for_each(|job| resumed.record(job, world.answer(job)));
        let rest = world.run(&mut resumed, &mut random);
        assert!(rest.iter().all(|job| !known.contains(job)), "{known:?} and then {rest:?}");
        assert!(known.len() < whole.len() || rest.is_empty());
    }
}

#[test]
fn the_test_that_killed_a_neighbour_runs_first() {
    let mut endings = vec![vec![Some(Status::Passed); 2]; 4];
    endings[3] = vec![Some(Status::Failed); 2];
    let world = World { endings, placements: vec![Placement::Switch; 2] };
    let jobs =
        world.run(&mut world.schedule(Goal::EveryMutant, 1), &mut fastrand::Rng::with_seed(1));
    assert_eq!(tries(&jobs)[..3], [(0, vec![0]), (0, vec![1, 2, 3]), (1, vec![3])]);
}

#[test]
fn changed_lines_come_first_and_rewrites_last_and_alone() {
    let placements = vec![Placement::Rewrite, Placement::Switch, Placement::Switch];
    let world = World { endings: vec![vec![Some(Status::Passed); 3]], placements };
    let mut schedule = world.schedule(Goal::EachTest, 2);
    schedule.faults[2].nearness = Nearness::ChangedLine;
    assert_eq!(schedule.next().map(|it| it.task), Some(Task::Try(Site(2), Pace::Hasty)));

    let jobs = world.run(&mut world.schedule(Goal::EachTest, 2), &mut fastrand::Rng::with_seed(1));
    let last = jobs.last().unwrap();
    assert!(last.task == Task::Try(Site(0), Pace::Brisk) && last.is_alone, "{jobs:?}");
}

#[test]
fn a_failure_that_does_not_repeat_is_blamed_on_company_before_chance() {
    let world =
        World { endings: vec![vec![Some(Status::Failed)]], placements: vec![Placement::Switch] };
    let mut schedule = world.schedule(Goal::EachTest, 2);
    let mut answer = |status| {
        let job = schedule.next().unwrap();
        let ending = Ending { status, detail: String::new() };
        schedule.record(&job, Answer::Results([(TestId(0), ending)].into()));
        job.is_alone
    };
    let was_alone =
        [Status::Failed, Status::Passed, Status::Failed, Status::Passed].map(&mut answer);
    assert_eq!(was_alone, [false, false, true, true]);
    assert_eq!(schedule.standings[0].discredit.as_ref().map(|it| it.0), Some(Reason::Flaky));
}

#[test]
fn a_likely_fake_meets_coarse_mutants_together_until_it_fails_on_them() {
    let runs = |endings: Vec<Option<Status>>| {
        let world = World { endings: vec![endings], placements: vec![Placement::Switch; 32] };
        let mut schedule = world.schedule(Goal::EachTest, 1);
        schedule.faults.iter_mut().for_each(|fault| fault.operator = Operator::EmptyBody);
        schedule.standings[0].takes_many_at_once = true;
        let jobs = world.run(&mut schedule, &mut fastrand::Rng::with_seed(1));
        (tries(&jobs).len(), schedule.proof(TestId(0)))
    };
    let mut endings = vec![Some(Status::Passed); 32];
    assert_eq!(runs(endings.clone()), (4, None));
    endings[17] = Some(Status::Failed);
    assert_eq!(runs(endings), (2, Some(Site(17))));
}

#[test]
fn a_proof_needs_its_control_even_when_the_time_is_up() {
    let world =
        World { endings: vec![vec![Some(Status::Failed)]], placements: vec![Placement::Switch] };
    let mut schedule = world.schedule(Goal::EachTest, 1);
    for _ in ["try", "confirm"] {
        let job = schedule.next().unwrap();
        schedule.record(&job, world.answer(&job));
    }
    schedule.wind_up();
    assert_eq!(schedule.proof(TestId(0)), None);
    world.run(&mut schedule, &mut fastrand::Rng::with_seed(1));
    assert_eq!(schedule.proof(TestId(0)), Some(Site(0)));
}

#[test]
fn a_slow_test_is_glanced_at_on_every_mutant_before_a_hang_is_waited_out() {
    let endings = vec![vec![Some(Status::TimedOut), Some(Status::Failed)]];
    let world = World { endings, placements: vec![Placement::Switch; 2] };
    let mut schedule = world.schedule(Goal::EachTest, 1);
    schedule.standings[0].is_slow = true;
    let jobs = world.run(&mut schedule, &mut fastrand::Rng::with_seed(1));
    assert_eq!(schedule.proof(TestId(0)), Some(Site(1)));
    let is_long = |job: &Job| matches!(job.task, Task::Try(_, pace) if pace != Pace::Glance);
    assert!(!jobs.iter().any(is_long), "{jobs:?}");
}

#[test]
fn in_a_large_suite_a_likely_fake_is_decided_before_any_other_test_runs() {
    let endings = vec![vec![Some(Status::Passed); 3]; 40];
    let world = World { endings, placements: vec![Placement::Switch; 3] };
    let mut schedule = world.schedule(Goal::EachTest, 1);
    schedule.standings[39].is_suspect = true;
    let tried = tries(&world.run(&mut schedule, &mut fastrand::Rng::with_seed(1)));
    assert_eq!(tried[..3], [(0, vec![39]), (1, vec![39]), (2, vec![39])]);
    assert!(tried[3..].iter().all(|(_, tests)| !tests.contains(&39)));
    assert!((0..40).all(|test| !schedule.is_untried(TestId(test), Site(0))));
}
