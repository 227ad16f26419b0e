#pragma once

#include "body.h"
#include "heat.h"

#include <cstdlib>
#include <gmock/gmock.h>
#include <sprat/sprat.hpp>

/// CTest gives each test a process, and so a runtime, of its own.
class Library : public testing::Test {
protected:
    Library() {
        setenv("SPRAT_PROFILE", SIMULATED_PROFILE, 1);
        setenv("SPRAT_CACHE", "off", 1);
        unsetenv("SPRAT_POLICY");
    }
};

#define EXPECT_FAILURE(call, status, words)                                                                            \
    do {                                                                                                               \
        EXPECT_EQ(call, status);                                                                                       \
        EXPECT_EQ(spratStatus(), status);                                                                              \
        EXPECT_THAT(spratMessage(), testing::HasSubstr(words));                                                        \
    } while (false)
