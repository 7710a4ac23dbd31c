"""Has comparisons, conditions and formats consult an object's own methods, which Monty ignores."""

import ast

from stridelab.reasoning.python.syntax import expression

_ORDERINGS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}


class ConsultObjects(ast.NodeTransformer):
    """Operands stay where they are, outside any lambda, so each runs as often as it did."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.If() | ast.While() | ast.IfExp() | ast.Assert():
                node.test = truth_of(node.test)
            case ast.match_case(guard=ast.expr() as guard):
                node.guard = truth_of(guard)
            case ast.UnaryOp(ast.Not()):
                node.operand = truth_of(node.operand)
            case ast.comprehension():
                node.ifs = [truth_of(test) for test in node.ifs]
        return super().generic_visit(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        needs_no_help = all(map(_is_plain_truth, node.values[:-1]))
        self.generic_visit(node)
        if needs_no_help:
            return node
        *others, last = node.values
        decisive = f"sandbox__kept_if({isinstance(node.op, ast.Or)}, VALUE)"
        boxes = [expression(decisive, node, VALUE=value) for value in others]
        return expression("BOX[0]", node, BOX=ast.BoolOp(ast.Or(), [*boxes, ast.List([last])]))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if not any(type(sign) in _ORDERINGS for sign in node.ops):
            return node
        links, left = [], node.left
        for sign, right in zip(node.ops, node.comparators, strict=True):
            is_last = right is node.comparators[-1]
            call = "COMPARE(LEFT, RIGHT)" if is_last else "sandbox__link(COMPARE, LEFT, RIGHT)"
            compare = _as_function(sign, node)
            links.append(expression(call, node, COMPARE=compare, LEFT=left, RIGHT=right))
            left = expression("sandbox__middle[0]", node)
        return ast.BoolOp(ast.And(), links) if links[1:] else links[0]

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.FormattedValue(_, -1, ast.JoinedStr([*_, ast.Constant(str(spec))])):
                if spec.endswith(("e", "f", "g", "%")):
                    node.value = expression("sandbox__real(X)", node, X=node.value)
        return node


def truth_of(node: ast.expr) -> ast.expr:
    """`node` as a condition."""
    if isinstance(node, ast.BoolOp):
        node.values = [truth_of(value) for value in node.values]
    return node if _is_plain_truth(node) else expression("builtins__bool(X)", node, X=node)


def _is_plain_truth(node: ast.expr) -> bool:
    """Whether Monty judges the truth of `node` as Python does."""
    match node:
        case ast.BoolOp():
            return all(map(_is_plain_truth, node.values))
        case ast.Call(ast.Name("builtins__bool")) | ast.UnaryOp(ast.Not()):
            return True
    return isinstance(node, ast.Compare | ast.Constant)


def _as_function(sign: ast.cmpop, at: ast.expr) -> ast.expr:
    if type(sign) in _ORDERINGS:
        return expression(f"operator__{_ORDERINGS[type(sign)]}", at)
    test = ast.Compare(ast.Name("left"), [sign], [ast.Name("right")])
    return expression("lambda left, right: TEST", at, TEST=test)
