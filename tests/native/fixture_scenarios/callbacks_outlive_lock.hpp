#include "properties.hpp"

std::atomic<Voucher> row{Voucher::Unused};
std::atomic<int> credits;
void VoucherTable::load(const std::string&, std::function<void(Voucher)> done) {
  native::spawn([done] { done(row); });
}
void VoucherTable::save(const std::string&, Voucher state, std::function<void()> done) {
  native::spawn([state, done] {
    row = state;
    done();
  });
}
void VoucherTable::swap(const std::string&, Voucher from, Voucher to, std::function<void(bool)> done) {
  native::spawn([=]() mutable { done(row.compare_exchange_strong(from, to)); });
}
void Wallet::credit(const std::string&) { ++credits; }
VoucherTable table;
Wallet wallet;
Redemptions redemptions(table, wallet);

extern "C" void scenario() {
  native::handler(2, [] { redemptions.redeem("SPRING"); });
  native::invariant([] { return credits <= 1; });
}
