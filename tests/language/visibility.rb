# Private methods need `self` as the receiver; protected ones, a caller of the same family.
require_relative "../support/attempt"

class Account
  def compare(other) = [secret, self.secret, other.balance]
  def pry(other) = other.secret

  protected

  def balance = 10

  private

  def secret = :secret
end
class Open < Account
  public :secret
end
account = Account.new
p account.compare(Open.new), account.send(:secret), Open.new.secret, account.respond_to?(:balance)
attempt { account.secret }
attempt { account.balance }
attempt { account.pry(Account.new) }
attempt { account.public_send(:secret) }
