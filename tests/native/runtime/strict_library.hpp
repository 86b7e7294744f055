// The standard library at its least forgiving. A program sees it after `namespace std = ::strict;`.
// Each class is the real one, with two changes. A member is one indivisible read or write of the object's structure.
// Whatever a member may invalidate is freed, so that a later use is a memory error.
#pragma once

#include <cstddef>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "harness.hpp"

namespace strict {

// Qualified lookup comes here only for names that this namespace does not declare.
using namespace ::std;

using native::Reading;
using native::Writing;

template <class Real>
struct Iterator {
  Real place;
  bool is_end;
  /// A block that is freed when iterators become invalid and references do not.
  const char* epoch;

  auto& operator*() const {
    if (is_end) native::fail_memory();
    if (epoch != nullptr) {
      const Reading step(nullptr);
      native::check_alive(epoch);
    }
    return *place;
  }
  auto* operator->() const { return &**this; }
  /// For a loop that compares it with `end()` before each use.
  void operator++() { Reading(nullptr), ++place; }
  bool operator==(const Iterator& other) const { return place == other.place; }
};

template <class Real>
class Container {
 public:
  using iterator = Iterator<typename Real::iterator>;
  using value_type = Real::value_type;

  Container() = default;
  Container(::std::initializer_list<value_type> values) : real_(values) {}

  ::std::size_t size() const { return Reading(this), real_.size(); }
  bool empty() const { return Reading(this), real_.empty(); }
  iterator begin() { return Reading(this), wrap(real_.begin()); }
  iterator end() { return Reading(this), wrap(real_.end()); }
  auto& front() { return Reading(this), real_.front(); }
  auto& back() { return Reading(this), real_.back(); }

  void clear() {
    const Writing call(this);
    Real().swap(real_);
  }

 protected:
  iterator wrap(Real::iterator place) { return {place, place == real_.end(), epoch_}; }

  auto& element(::std::size_t index) {
    const Reading call(this);
    if (index >= real_.size()) native::fail_memory();
    return *::std::next(real_.begin(), index);
  }

  /// For a pop: libstdc++'s list does not check, and would free its own head.
  void refuse_empty() const {
    if (real_.empty()) native::fail_memory();
  }

  void erase_node(iterator position) {
    const Writing call(this);
    native::check_alive(&*position);
    real_.erase(position.place);
  }

  void reallocate(::std::size_t capacity) {
    Real fresh;
    if constexpr (requires { fresh.reserve(capacity); }) fresh.reserve(capacity);
    for (auto& each : real_) fresh.push_back(::std::move(each));
    fresh.swap(real_);
  }

  Real real_;
  char* epoch_ = nullptr;
};

/// It has the least room that the standard promises. By default each element has a block of its own, so that none takes
/// the place of a dead one. Only `data` needs them side by side, and then it may only grow.
template <class T, class Real = ::std::list<T>>
class vector : public Container<Real> {
 public:
  vector() = default;
  vector(::std::initializer_list<T> values) : Container<Real>(values), room_(values.size()) {}

  T& operator[](::std::size_t index) { return this->element(index); }
  T* data() { return Reading(this), this->real_.data(); }

  void reserve(::std::size_t capacity) {
    const Writing call(this);
    if (capacity > room_) this->reallocate(room_ = capacity);
  }

  void push_back(T value) {
    const Writing call(this);
    if (this->real_.size() == room_) this->reallocate(++room_);
    this->real_.push_back(::std::move(value));
  }

  void pop_back() { Writing(this), this->refuse_empty(), this->real_.pop_back(); }

 private:
  ::std::size_t room_ = 0;
};

template <class T>
using contiguous_vector = vector<T, ::std::vector<T>>;

/// A queue, so that no element takes the place of a dead one.
template <class T>
class deque : public Container<::std::deque<T>> {
 public:
  deque(::std::initializer_list<T> values) : deque::Container(values) { this->epoch_ = new char; }

  T& operator[](::std::size_t index) { return this->element(index); }

  void push_back(T value) {
    const Writing call(this);
    this->real_.push_back(::std::move(value));
    delete ::std::exchange(this->epoch_, new char);
  }

  void pop_front() {
    const Writing call(this);
    const T* first = &this->real_.front();
    this->real_.pop_front();
    native::vacate(first, sizeof(T));
  }
};

template <class T>
class list : public Container<::std::list<T>> {
 public:
  using list::Container::Container;

  void push_back(T value) { Writing(this), this->real_.push_back(::std::move(value)); }
  void push_front(T value) { Writing(this), this->real_.push_front(::std::move(value)); }
  void pop_back() { Writing(this), this->refuse_empty(), this->real_.pop_back(); }
  void pop_front() { Writing(this), this->refuse_empty(), this->real_.pop_front(); }
  void erase(list::iterator position) { this->erase_node(position); }
};

template <class Key, class T>
class map : public Container<::std::map<Key, T>> {
 public:
  using map::Container::Container;

  map::iterator find(Key key) { return Reading(this), this->wrap(this->real_.find(key)); }
  ::std::size_t count(Key key) const { return Reading(this), this->real_.count(key); }
  T& operator[](Key key) { return Writing(this), this->real_[key]; }
  void emplace(Key key, T value) { Writing(this), this->real_.emplace(key, ::std::move(value)); }
  void erase(Key key) { Writing(this), this->real_.erase(key); }
  void erase(map::iterator position) { this->erase_node(position); }
};

class string : public Container<::std::string> {
 public:
  string(const char* text) { *this = text; }

  const char* c_str() const { return Reading(this), real_.c_str(); }
  char& operator[](::std::size_t index) { return element(index); }

  void operator=(const char* text) {
    const Writing call(this);
    reallocate(kOnTheHeap);
    real_ = text;
  }

  void operator+=(const char* text) {
    const Writing call(this);
    reallocate(kOnTheHeap);
    real_ += text;
  }

 private:
  static constexpr ::std::size_t kOnTheHeap = 32;
};

template <class T>
class shared_ptr {
 public:
  shared_ptr() = default;
  shared_ptr(::std::shared_ptr<T> real) : real_(::std::move(real)) {}
  shared_ptr(const shared_ptr& other) : real_((Reading(&other), other.real_)) {}
  shared_ptr(shared_ptr&& other) noexcept : real_((Writing(&other), ::std::move(other.real_))) {}
  ~shared_ptr() { reset(); }

  shared_ptr& operator=(shared_ptr other) {
    Writing(this), real_.swap(other.real_);
    return *this;
  }

  void reset() { Writing(this), real_.reset(); }
  T* get() const { return Reading(this), real_.get(); }
  T* operator->() const { return get(); }
  explicit operator bool() const { return get() != nullptr; }

 private:
  ::std::shared_ptr<T> real_;
};

template <class T, class... Arguments>
shared_ptr<T> make_shared(Arguments... arguments) {
  return ::std::shared_ptr<T>(new T(arguments...));
}

}  // namespace strict
