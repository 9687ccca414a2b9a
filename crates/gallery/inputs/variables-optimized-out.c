int discounted(int is_member, int price, int count) {
  int total = price * count;
  int last = count - 1;
  if (is_member) {
    int discount = total >> 3;
    total -= discount;
  }
  return total;
}
