"""Seeded random programs over every operation and type."""

from tests.differential import oracle, random_arithmetic, random_formats, random_jobs, random_movement
from tests.differential.draft import Draft, UnsuitableError, names_in

STATEMENTS = random_arithmetic.WEIGHTS | random_movement.WEIGHTS | random_jobs.WEIGHTS


def attempt(draft, weights):
    """Tries one kind of statement. Gives NumPy's refusal of it, if there was one."""
    try:
        draft.choices(list(weights), list(weights.values()))[0](draft)
    except UnsuitableError:
        pass
    except oracle.REFUSALS as error:
        if not hasattr(error, "statement"):
            raise
        return error.statement
    return None


@oracle.quietly
def generate(seed, huge=False):
    """A case. A few end in a statement that NumPy refuses, which Bitlathe must refuse too."""
    draft = Draft(seed, huge)
    case = draft.case
    if draft.chance(0.25):
        attempt(draft, random_formats.WEIGHTS)
        more = draft.pick(0, 0, 1, 2)
    else:
        more = draft.pick(1, 2, 2, 3, 3, 4, 5, 6, 8, draft.randint(9, 16) if draft.chance(0.3) else 2)
    while not draft.values:
        try:
            draft.values.append(draft.new_input(draft.any_type(), draft.any_shape()))
        except UnsuitableError:
            continue
    length = max(1, len(case.statements) + more)
    while len(case.statements) < length:
        refused = attempt(draft, STATEMENTS)
        if refused and draft.chance(0.15):
            name, case.statements[name] = refused
            case.outputs = [name]
            return case.pruned()
    used = names_in(" ".join(text.partition("=")[2].replace(n, "") for n, text in case.statements.items()))
    *earlier, last = case.statements
    extra = [name for name in earlier if draft.chance(0.06 if name in used else 0.5)]
    case.outputs = list(dict.fromkeys([*case.outputs, *extra[:2], last]))
    return case.pruned()
