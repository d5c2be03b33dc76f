# Runs files of Minitest's tests, and writes JUnit XML. Usage: goesred_minitest.rb REPORT FILE...

require "minitest/autorun"

module Goesred
  REPORT = ARGV.shift
  FILES = ARGV.shift(ARGV.size)
  CASES = Queue.new

  # It listens to the reporter that holds all others, since a project may replace those.
  def record(result)
    file = result.source_location&.first
    CASES << "<testcase name=#{Goesred.quoted result.name} classname=#{Goesred.quoted result.klass} " \
             "file=#{Goesred.quoted file}>#{Goesred.outcome result}</testcase>"
    super
  end

  def self.outcome(result)
    return "<skipped/>" if result.skipped?
    return if result.passed?

    "<#{result.error? ? 'error' : 'failure'} message=#{quoted result.failure.message.split.join(' ')}/>"
  end

  def self.quoted(text)
    text.to_s.scrub.gsub(/[[:cntrl:]]/, " ").encode(xml: :attr)
  end
end

Minitest::CompositeReporter.prepend Goesred
Minitest.after_run do
  cases = Array.new(Goesred::CASES.size) { Goesred::CASES.pop }
  File.write(Goesred::REPORT, "<testsuite name=\"minitest\">\n#{cases.join("\n")}\n</testsuite>\n")
end
Goesred::FILES.each { |file| require File.expand_path(file) }
