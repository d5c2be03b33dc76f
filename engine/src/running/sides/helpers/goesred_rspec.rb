# An RSpec formatter that writes JUnit XML, and tells a failed expectation from a crash.

class GoesredFormatter
  RSpec::Core::Formatters.register self, :dump_summary

  CHECKS = %w[RSpec::Expectations::ExpectationNotMetError RSpec::Mocks::MockExpectationError].freeze

  def initialize(output)
    @output = output
  end

  def dump_summary(summary)
    # A file that does not load leaves no report, as a build that fails does.
    return if summary.examples.empty? && summary.errors_outside_of_examples_count.positive?

    @output.puts "<testsuite name=\"rspec\">"
    summary.examples.each do |example|
      file = example.metadata[:rerun_file_path]
      @output.puts "<testcase name=#{quoted example.full_description} file=#{quoted file}>#{outcome example}</testcase>"
    end
    @output.puts "</testsuite>"
  end

  private

  def outcome(example)
    return "<skipped/>" if example.execution_result.status == :pending
    return unless (error = example.exception)

    is_check = error.class.ancestors.any? { |kind| CHECKS.include?(kind.name) }
    "<#{is_check ? 'failure' : 'error'} message=#{quoted error.message.split.join(' ')}/>"
  end

  def quoted(text)
    text.to_s.scrub.gsub(/[[:cntrl:]]/, " ").encode(xml: :attr)
  end
end
