// `using` needs this symbol, which some browsers lack.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for("Symbol.dispose");
