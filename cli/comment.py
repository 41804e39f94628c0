"""An issue's standing as a comment to paste into the tracker."""

from mlirbugs.core.markdown import code_block, code_span
from mlirbugs.jobs.show import Shown
from mlirbugs.triage.dossier import fix_state
from mlirbugs.validate.verdicts import deciding


def comment_lines(shown: Shown) -> list[str]:
    labels = {name: code_span(label) for name, label in shown.labels.items()}
    verdicts = deciding(shown.validations)
    lines = [f"**{(shown.standing.status or 'not validated').capitalize()}.** {shown.standing.explained(labels)}", ""]
    for name in filter(verdicts.__contains__, labels):
        run = verdicts[name]
        lines.append(f"- {labels[name]}: {run.verdict}{' (outdated)' * run.outdated}. {code_span(run.evidence)}")
    if shown.duplicates:
        lines += ["", f"The same bug is reported in {', '.join(f'#{number}' for number in shown.duplicates)}."]
    for fix in shown.fixes:
        lines += ["", f"Fix ({fix_state(fix)}): {code_span(fix.commit)}"]
    return [*lines, *_case(shown, labels)]


def _case(shown: Shown, labels: dict[str, str]) -> list[str]:
    if reduction := shown.reduction:
        guilty = f", where {code_span(reduction.guilty_pass)} fails" if reduction.guilty_pass else ""
        lead, text, command = (
            f"Reduced on {labels[reduction.toolchain_id]}{guilty}:",
            reduction.input,
            reduction.command,
        )
    else:
        run = deciding(shown.validations).get(shown.standing.last_reproduced_on or "")
        reproducers = [each for each in shown.issue.findings.reproducers if each.input]
        ran = next((each for each in reproducers if not run or each.reproducer_id == run.reproducer_id), None)
        if ran is None:
            return []
        lead = "What reproduces it:" if run else "The reproducer, as it was read from the report:"
        text = (run and (run.ported_input or run.run_input)) or ran.input or ""
        command = (run and run.run_command) or ran.command or ""
    return ["", lead, "", code_block(text, "mlir"), "", code_block(command, "sh")]
