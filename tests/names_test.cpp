#include "spec/names.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace riffle::spec {
namespace {

TEST(Names, ATailStartsAtAScope) {
  EXPECT_TRUE(names("Session::close", "net::Session::close"));
  EXPECT_FALSE(names("Session::close", "net::HttpSession::close"));
  EXPECT_FALSE(names("::Session::close", "net::Session::close"));
  EXPECT_TRUE(names("::close", "close"));
}

TEST(Names, TemplateArgumentsCountOnlyIfWritten) {
  EXPECT_TRUE(names("Box::put", "Box<int>::put"));
  EXPECT_TRUE(names("Box<int>::put", "Box<int>::put"));
  EXPECT_FALSE(names("Box<long>::put", "Box<int>::put"));
  EXPECT_TRUE(names("operators::put", "operators<int>::put"));
  EXPECT_EQ(split_parameters("Queue<std::function<void ()>>::pop(int)").name, "Queue<std::function<void ()>>::pop");
  EXPECT_EQ(split_parameters("Box<int>::operator<(int)").name, "Box<int>::operator<");
  EXPECT_EQ(split_parameters("Task::operator()").name, "Task::operator()");
}

TEST(Names, AStarIsAnyText) {
  EXPECT_TRUE(names("metrics::*", "app::metrics::Counter::add"));
  EXPECT_FALSE(names("metrics::*", "app::tracing::add"));
  EXPECT_TRUE(names("a*b*a", "abba"));
  EXPECT_FALSE(names("ab*ba", "aba"));
  EXPECT_FALSE(names("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(200, 'a')));
}

TEST(Names, ParametersPickAnOverload) {
  EXPECT_EQ(split_parameters("Session::close(int)").name, "Session::close");
  EXPECT_EQ(split_parameters("Session::close(int)").parameters, "(int)");
  EXPECT_TRUE(same_parameters("(const Order&)", "(const shop::Order &) const"));
  EXPECT_FALSE(same_parameters("(int)", "(long)"));
}

TEST(Names, ClangsSpellingsOfOneTypeAreAlike) {
  EXPECT_TRUE(names("Box<std::string>::put", "Box<std::basic_string<char>>::put"));
  EXPECT_TRUE(names("Box<std::basic_string<char>>::size_", "Box<std::string>::size_"));
  EXPECT_FALSE(names("Box<std::string>::put", "Box<std::stringstream>::put"));
  EXPECT_TRUE(same_parameters("(const std::basic_string<char> &)", "(const std::string &)"));
  EXPECT_TRUE(same_parameters("(std::vector<std::string>)", "(std::vector<std::basic_string<char>>)"));
  EXPECT_TRUE(names("(anonymous struct)::a", "(unnamed)::a"));
  EXPECT_TRUE(names("Outer::(anonymous)::a", "Outer::a"));
  EXPECT_EQ(split_parameters("(anonymous struct)::a(std::size_t)").name, "(anonymous struct)::a");
  EXPECT_EQ(split_parameters("main()::Local::run").name, "main()::Local::run");
}

TEST(Names, OnlyANearNameIsSuggested) {
  const std::vector<std::string> known{"open_door", "close_door"};
  EXPECT_EQ(suggestion("open_dor", known), " Did you mean 'open_door'?");
  EXPECT_EQ(suggestion("ring_the_bell", known), "");
}

}  // namespace
}  // namespace riffle::spec
