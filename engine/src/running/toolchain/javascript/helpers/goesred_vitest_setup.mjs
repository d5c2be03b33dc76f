// The first set-up file of a worker that stays. All that is loaded after it is the project's.
process.goesredBegin();
