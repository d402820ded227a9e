# Makes the project of the tour: a repository with a change under way.
git init -qb main
printf '.prompts\n.steps\n' > .gitignore
mkdir src public
echo '<h1>Shop</h1>' > public/index.html
echo '# Shop' > README.md
cat > src/cart.ts <<'END'
import type { Coupon, Item } from "./types";

/** What the cart costs, in cents. */
export function total(items: Item[], coupon?: Coupon) {
  let sum = 0;
  for (const { price, count } of items) {
    sum += price * count;
  }
  if (!coupon) return sum;
  return sum - sum * coupon.rate;
}

export function isEmpty(items: Item[]) {
  return items.every(({ count }) => count === 0);
}
END
git add -A
git -c user.name=Test -c user.email=test@example.com commit -qm 'Add the cart'
awk '/return sum - / {
  print "  // Round once, on the whole cart."
  print "  const off = Math.round(sum * coupon.rate);"
  print "  return Math.max(0, sum - off);"
  next
} { print }' src/cart.ts > new
mv new src/cart.ts
cat > src/cart.test.ts <<'END'
test("a coupon leaves whole cents", () => {
  const cart = [{ price: 1999, count: 1 }];
  expect(total(cart, { rate: 0.15 })).toBe(1699);
});
END
