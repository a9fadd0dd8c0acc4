// How much each changed field moves the answer away from the typical row's: approximate Shapley values.

const MOST_EFFECTS = 6;

// The fields are changed one after another, so their effects add up to the difference. One field's
// effect can depend on those before it, so it is the mean over this order and the reverse.
// `outputWith(some)` is the model's output if only some of the fields are changed.
function effectsOf(changed, outputWith) {
  const effects = new Map(changed.map((field) => [field, 0]));
  const start = outputWith([]);
  for (const order of [changed, [...changed].reverse()]) {
    let before = start;
    order.forEach((field, count) => {
      const after = outputWith(order.slice(0, count + 1));
      effects.set(field, effects.get(field) + (after - before) / 2);
      before = after;
    });
  }
  return [...effects].map(([field, effect]) => ({ fields: [field], effect }));
}

// The largest first. Of many, the smallest are added up in a last entry.
function largestEffects(changed, outputWith) {
  const ranked = effectsOf(changed, outputWith).sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  if (ranked.length <= MOST_EFFECTS) return ranked;
  const rest = ranked.splice(MOST_EFFECTS - 1);
  return [...ranked, { fields: rest.flatMap(({ fields }) => fields), effect: sum(rest.map(({ effect }) => effect)) }];
}
