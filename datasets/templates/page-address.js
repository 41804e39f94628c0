// The view is in the address, and nowhere else, so that it can be reloaded, shared and gone back to.

export const view = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function addressWith(changes) {
  return `#${new URLSearchParams(Object.entries({ ...view(), ...changes }).filter(([, value]) => value))}`;
}
