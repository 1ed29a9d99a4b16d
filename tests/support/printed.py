"""Works out bids from the text that `explain` prints, as a reader would from its notes."""

import ast
import json
import re

from tests.support import naive

NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?"
NAME = r"[\w.]+"
CONDITION = re.compile(
    rf'({NAME}) (is not|is|>|<=|<) (missing|"[^"]*"|({NUMBER})(?:\.\.({NUMBER}))?)'
)
OPERATORS = {ast.Add: naive.ADD, ast.Sub: naive.SUB, ast.Mult: naive.MUL, ast.Div: naive.DIV}
FUNCTIONS = {"cos": naive.COS, "log": naive.LOG, "exp": naive.EXP}


def class_bids(text, row):
    """By label. `row` has numbers as floats and categories as text, and lacks what is missing."""
    codes = {
        name: {json.loads(text): int(n) for n, text in re.findall(r'(\d+) for ("[^"]*")', listed)}
        for name, listed in re.findall(r"- code\((\w+)\) is (.*?)\.\s+Other", text, re.DOTALL)
    }
    bids = {}
    for label, body in re.findall(r"^Class (.*) bids.*\n((?:  .*\n)+)", text, re.MULTILINE):
        lines = [line.strip() for line in body.splitlines()]
        bid = _formula(lines, row, codes) if lines[-1].startswith("bid") else _sum(lines, row)
        bids[json.loads(label)] = max(bid, bids.get(json.loads(label), bid))
    return bids


def _sum(lines, row):
    total = 0.0
    for line in lines:
        points, _, conditions = line.removesuffix(" always").partition(" if ")
        share = 1.0
        for condition in filter(None, conditions.split(" and ")):
            share *= _share(*CONDITION.fullmatch(condition).groups(), row)
        total += float(points) * share
    return total


def _share(name, sign, what, low, high, row):
    value = row.get(name)
    if sign.startswith("is"):
        return (value == (None if what == "missing" else json.loads(what))) == (sign == "is")
    if not isinstance(value, float):
        return 0
    if high is None:
        return value > float(low) if sign == ">" else value <= float(low)
    height = min(max((value - float(low)) / (float(high) - float(low)), 0), 1)
    return height if sign == ">" else 1 - height


def _formula(lines, row, codes):
    names = {name: value for name, value in row.items() if isinstance(value, float)}
    for line in lines:
        name, formula = line.split(" = ")
        names[name] = _value(ast.parse(formula, mode="eval").body, names, row, codes)
    return names["bid"]


def _value(node, names, row, codes):
    def of(part):
        return _value(part, names, row, codes)

    match node:
        case ast.Constant(number):
            return naive.single(number)
        case ast.Name(name):
            return naive.single(names.get(name, 0.0))
        case ast.UnaryOp(ast.USub(), operand):
            return -of(operand)
        case ast.BinOp(left, operator, right):
            return naive.operate(OPERATORS[type(operator)], of(left), of(right))
        case ast.Call(ast.Name("code"), [ast.Name(name)]):
            return float(codes[name].get(row.get(name), 0))
        case ast.Call(ast.Name("abs"), [operand]):
            return abs(of(operand))
        case ast.Call(ast.Name(function), [operand]):
            return naive.operate(FUNCTIONS[function], 0.0, of(operand))
        case ast.IfExp(ast.Compare(left, [sign], [right]), yes, no):
            a, b = of(left), of(right)
            return of(yes if {ast.Lt: a < b, ast.Gt: a > b, ast.NotEq: a != b}[type(sign)] else no)
    raise AssertionError(f"cannot read {ast.unparse(node)}")
